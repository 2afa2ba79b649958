import type { Header } from "../interaction/types.ts";
import { splitUrl, stableOrigin } from "../interaction/url.ts";
import { isVolatileResponseHeader } from "../interaction/volatile.ts";
import { counted, type Paint, printable, printableLine } from "../report/terminal.ts";
import { chunkTexts, readable } from "./content.ts";
import { endingOf, factsOf, sizeLabel, timeLabel } from "./labels.ts";
import { statusStyle } from "./table.ts";
import type { Content, Entry, ResponseView } from "./types.ts";

export interface Look {
  readonly paint: Paint;
  /** Leaves out what differs between two recordings of the same traffic, so that a diff shows only real changes. */
  readonly stable: boolean;
}

/** One interaction in full. All recorded text below the first line is indented, so none can pass for a heading. */
export function* detailLines(entry: Entry, look: Look): Iterable<string> {
  const { paint, stable } = look;
  const { request, response } = entry;
  const { origin } = splitUrl(entry.url);
  const url = stable ? stableOrigin(origin) + entry.url.slice(origin.length) : entry.url;
  yield paint("bold", printableLine(`${stable ? "#" : `#${entry.number}`} ${entry.method} ${url}`));
  if (entry.case !== undefined) yield paint("dim", `Case ${printableLine(entry.case)}`);
  if (!stable) yield paint("dim", `Sent at ${timeLabel(entry.startMs)}, took ${timeLabel(entry.durationMs)}`);

  yield paint("bold", "Request");
  yield* pairLines(
    [...factsOf(request).map(([name, value]): Header => [`(${name})`, value]), ...request.headers],
    paint,
  );
  yield* bodyLines(request.body, request.headers);

  yield* response ? responseLines(entry, response, look) : frameLines(entry, look);
  const ending = endingOf(entry);
  if (ending) yield paint(entry.error ? "red" : "yellow", printableLine(ending));
}

function* responseLines(entry: Entry, response: ResponseView, look: Look): Iterable<string> {
  const { paint, stable } = look;
  const { headers, body, chunks, trailers } = response;
  const shown = (list: readonly Header[]): Iterable<string> =>
    pairLines(stable ? list.filter(([name]) => !isVolatileResponseHeader(name)) : list, paint);

  for (const interim of response.interim ?? []) {
    yield paint("bold", `Interim response ${interim.status}`);
    yield* shown(interim.headers);
  }
  const status = printableLine(`${entry.status} ${response.statusText ?? ""}`.trimEnd());
  yield `${paint("bold", "Response")} ${paint(statusStyle(entry), status)}`;
  yield* shown(headers);

  const texts = chunks && !stable ? chunkTexts(body, chunks) : [];
  const isJson = texts.length > 0 && readable(body, headers).kind === "json";
  // A JSON document reads better whole, and a stream chunk by chunk.
  const isWhole = texts.length === 0 || isJson;
  if (isWhole) yield* bodyLines(body, headers);
  if (chunks && !stable) {
    yield paint("bold", `Streamed in ${counted(chunks.length, "chunk")}`);
    for (const [index, { size, atMs }] of chunks.entries()) {
      yield paint("dim", `  ${sizeLabel(size)} at ${timeLabel(atMs)}`);
      if (!isWhole) yield indented(texts[index] as string, "    ");
    }
  }

  yield* frameLines(entry, look);
  if (trailers?.length) yield paint("bold", "Trailers");
  yield* shown(trailers ?? []);
}

function* frameLines({ frames = [] }: Entry, { paint, stable }: Look): Iterable<string> {
  if (frames.length > 0) yield paint("bold", "Frames");
  for (const { from, kind, code, data, atMs } of frames) {
    const at = stable ? "" : ` at ${timeLabel(atMs)}`;
    yield paint("dim", `  ${from} ${kind}${code === undefined ? "" : ` ${code}`}${at}`);
    if (data.size > 0) yield indented(readable(data).text, "    ");
  }
}

function* pairLines(pairs: readonly Header[], paint: Paint): Iterable<string> {
  for (const [name, value] of pairs) yield `  ${paint("cyan", `${printableLine(name)}:`)} ${printableLine(value)}`;
}

function bodyLines(body: Content, headers: readonly Header[]): string[] {
  return body.size > 0 ? ["", indented(readable(body, headers).text, "  ")] : [];
}

function indented(text: string, margin: string): string {
  return printable(text.replace(/\n$/, "")).replace(/^(?=.)/gm, margin);
}
