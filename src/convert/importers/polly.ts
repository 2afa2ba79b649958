import { decodeBody } from "../../interaction/codings.ts";
import { headerValue } from "../../interaction/headers.ts";
import type { Exchange, ImportSource } from "../importer.ts";
import { bytesIn, exchangeOf, type HarEntry, harEntries } from "./har.ts";

/** Polly writes a HAR with its own ways of keeping bytes, and of ordering equal requests. */
export function* importPolly(document: unknown, source: ImportSource): Iterable<Exchange> {
  for (const entry of inPollyOrder(harEntries(document, source))) {
    yield* exchangeOf(entry, chunksIn(entry) ?? bytesIn(entry.response.content, source), source);
  }
}

/** Among entries with one `_id`, `_order` decides: after some were recorded again, their dates mislead. */
function inPollyOrder(entries: readonly HarEntry[]): HarEntry[] {
  const byId = new Map<unknown, HarEntry[]>();
  for (const entry of entries.toSorted((a, b) => Number(a._order) - Number(b._order)).reverse()) {
    if (!byId.get(entry._id)?.push(entry)) byId.set(entry._id, [entry]);
  }
  return entries.map(({ _id }) => byId.get(_id)?.pop() as HarEntry);
}

/** A compressed body is a JSON list of its chunks: base64 since Polly 6, and hex before, when other bytes were too. */
function chunksIn({ response: { content, headers } }: HarEntry): Buffer | undefined {
  const { text, encoding, _isBinary } = content;
  const coding = headerValue(headers, "content-encoding");
  if (!text || !(encoding || _isBinary || coding)) return undefined;
  const isList = text.startsWith('["') && text.endsWith('"]');
  const pieces = isList ? text.slice(2, -2).split('","') : _isBinary ? [text] : [];
  const spelling = encoding === "base64" ? "base64" : "hex";
  const chunks = pieces.map((piece) => Buffer.from(piece, spelling));
  // Browser adapters and hooks leave plain text under these same flags.
  const isExact = chunks.length > 0 && chunks.every((chunk, at) => chunk.toString(spelling) === pieces[at]);
  if (!isExact) return undefined;
  const bytes = Buffer.concat(chunks);
  // The oldest files have no flag, and a plain list of ids can look like hex.
  return encoding || _isBinary || decodeBody(bytes, coding) !== bytes ? bytes : undefined;
}
