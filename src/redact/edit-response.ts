import { headerValue } from "../interaction/headers.ts";
import type { Chunk, Header, HttpResponse } from "../interaction/types.ts";
import { describing } from "./checksums.ts";
import { applyEdits, type Edit, editText } from "./span.ts";

/** Says what to change in each text of a response. */
export interface Editor {
  header(header: Header): readonly Edit[];
  body(body: Buffer): readonly Edit[];
  frame(data: Buffer, from: "client" | "server"): readonly Edit[];
  text(text: string): readonly Edit[];
}

/** Edits every text of a response, and keeps its lengths, checksums and chunks true. */
export function editResponse(response: HttpResponse, editor: Editor): HttpResponse {
  const { statusText, interim, chunks, frames, trailers, end } = response;
  const edits = editor.body(response.body);
  const body = applyEdits(response.body, edits);
  const editHeaders = (headers: readonly Header[]): Header[] =>
    headers.map((header) => {
      const changes = editor.header(header);
      return changes.length === 0 ? header : [header[0], editText(header[1], changes)];
    });
  const editAndMend = (headers: readonly Header[]): Header[] => {
    if (edits.length === 0) return editHeaders(headers);
    const isEncoded =
      (response.wireCoding ?? headerValue(response.headers, "content-encoding") ?? "identity") !== "identity";
    return describing(editHeaders(headers), response.body, body, isEncoded);
  };
  return {
    ...response,
    headers: editAndMend(response.headers),
    body,
    ...(statusText && { statusText: editText(statusText, editor.text(statusText)) }),
    ...(interim && { interim: interim.map((early) => ({ ...early, headers: editHeaders(early.headers) })) }),
    ...(chunks && edits.length > 0 && { chunks: resized(chunks, edits) }),
    ...(frames && {
      frames: frames.map((frame) => ({ ...frame, data: applyEdits(frame.data, editor.frame(frame.data, frame.from)) })),
    }),
    ...(trailers && { trailers: editAndMend(trailers) }),
    ...(typeof end === "object" && { end: { ...end, message: editText(end.message, editor.text(end.message)) } }),
  };
}

/** Boundaries stay between the same bytes. One inside an edit stays as far into its text as the text allows. */
function resized(chunks: readonly Chunk[], edits: readonly Edit[]): Chunk[] {
  let [oldEnd, newEnd, growth, next] = [0, 0, 0, 0];
  const moved = chunks.map((chunk) => {
    oldEnd += chunk.size;
    let edit = edits[next];
    for (; edit && edit.end <= oldEnd; edit = edits[++next]) growth += edit.text.length - (edit.end - edit.start);
    const boundary =
      growth + (edit && edit.start < oldEnd ? Math.min(oldEnd, edit.start + edit.text.length - 1) : oldEnd);
    const size = boundary - newEnd;
    newEnd = boundary;
    return { ...chunk, size };
  });
  return moved.filter(({ size }) => size > 0);
}

/** Where the boundaries between chunks are. */
export function boundariesOf(chunks: readonly Chunk[] = []): number[] {
  let end = 0;
  return chunks.map(({ size }) => {
    end += size;
    return end;
  });
}
