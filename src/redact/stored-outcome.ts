import type { Chunk, Header, HttpResponse, Outcome } from "../interaction/types.ts";
import { eventChecksums, inPlace, isBinary } from "./binary.ts";
import { recomputed } from "./checksums.ts";
import { editResponse } from "./edit-response.ts";
import { marked, PathEchoes, unusedMarker } from "./hidden-path.ts";
import { bodyPiece, headerPiece, outcomePieces, type Piece, textPiece } from "./pieces.ts";
import { applyEdits, type Edit, editText, merge } from "./span.ts";
import { MEDIA_TYPES, type Storing, sentEdits } from "./stored-request.ts";

/** `hiddenUrl` is the live URL, if its path is hidden in the stored request. */
export function storedOutcome(outcome: Outcome, storing: Storing, hiddenUrl?: string): Outcome {
  const echoes = hiddenUrl === undefined ? undefined : new PathEchoes(hiddenUrl);
  if (outcome.kind === "response") return storedResponse(outcome, storing, echoes);
  const frames = outcome.frames?.map((frame) => ({
    ...frame,
    data: applyEdits(frame.data, sentEdits(textPiece(frame.data, "sent"), storing.survey)),
  }));
  if (outcome.kind === "unanswered") return { ...outcome, ...(frames && { frames }) };
  const { message } = outcome;
  const cuts = echoes?.remove(message) ?? [];
  return {
    ...outcome,
    ...(frames && { frames }),
    message: editText(message, merge([...cuts, ...storing.survey.editsOf(textPiece(message, "received"))])),
  };
}

function storedResponse(response: HttpResponse, { survey, etags }: Storing, echoes?: PathEchoes): HttpResponse {
  const { names } = survey.finder;
  let pathMarker: string | undefined;
  let hasSecretBody = false;

  function editsOf(piece: Piece, chunks?: readonly Chunk[]): Edit[] {
    const { content } = piece;
    let secrets = survey.editsOf(piece);
    hasSecretBody ||= content === response.body && secrets.length > 0;
    const keepsLength = secrets.length > 0 && typeof content !== "string" && isBinary(content);
    if (keepsLength) {
      secrets = inPlace(content, secrets);
      secrets = merge([...secrets, ...eventChecksums(applyEdits(content, secrets))]);
    }
    const found = echoes?.find(content) ?? [];
    if (found.length === 0) return secrets;
    // With another key in the path, the path that is put back would not fit a binary body.
    const cuts = keepsLength ? withoutTouching(found, secrets) : withoutTouching(found, withoutInside(secrets, found));
    if (cuts.length === 0) return secrets;
    pathMarker ??= unusedMarker(outcomePieces(response, names).map((other) => other.content));
    return merge([...marked(cuts, pathMarker, chunks), ...secrets]);
  }

  const edited = editResponse(response, {
    header: (header) => {
      const piece = headerPiece(header, "received", names);
      return MEDIA_TYPES.test(header[0]) ? survey.editsOf(piece) : editsOf(piece);
    },
    body: () => editsOf(bodyPiece(response, "received"), response.chunks),
    frame: (data, from) =>
      from === "client" ? sentEdits(textPiece(data, "sent"), survey) : editsOf(textPiece(data, "received")),
    text: (text) => editsOf(textPiece(text, "received")),
  });

  // An ETag that is a digest of the body would let anyone test guesses at the secret. A later 304 repeats it.
  const withEtag = ([name, value]: Header): Header => {
    if (!/^etag$/i.test(name)) return [name, value];
    const etag = etags.get(value) ?? (hasSecretBody ? recomputed(value, response.body, edited.body) : undefined);
    if (etag !== undefined) etags.set(value, etag);
    return [name, etag ?? value];
  };
  const headers = hasSecretBody || etags.size > 0 ? edited.headers.map(withEtag) : edited.headers;
  return { ...edited, headers, ...(pathMarker && { pathMarker }) };
}

/** The `edits` for which `test` holds against no range of `others` that they overlap. Both are in order. */
function without(edits: readonly Edit[], others: readonly Edit[], test: (edit: Edit, other: Edit) => boolean): Edit[] {
  let next = 0;
  return edits.filter((edit) => {
    while ((others[next]?.end ?? edit.end) <= edit.start) next++;
    const other = others[next];
    return !other || other.start >= edit.end || !test(edit, other);
  });
}

const withoutTouching = (edits: readonly Edit[], others: readonly Edit[]): Edit[] => without(edits, others, () => true);

const withoutInside = (edits: readonly Edit[], others: readonly Edit[]): Edit[] =>
  without(edits, others, (edit, other) => other.start <= edit.start && edit.end <= other.end);
