import { isUtf8 } from "node:buffer";
import * as v from "valibot";
import { headerValue } from "../../interaction/headers.ts";
import type { Header } from "../../interaction/types.ts";
import { type Exchange, entriesAt, headerList, headersFrom, type ImportSource, numeric } from "../importer.ts";

const definition = v.object({
  scope: v.string(),
  port: v.optional(numeric),
  method: v.string(),
  path: v.string(),
  body: v.optional(v.unknown()),
  reqheaders: v.optional(headerList),
  status: v.optional(numeric, 200),
  reply: v.optional(numeric),
  rawHeaders: v.optional(v.union([v.array(v.unknown()), v.record(v.string(), v.unknown())])),
  headers: headerList,
  response: v.optional(v.unknown(), ""),
  responseIsBinary: v.optional(v.boolean()),
  badheaders: v.optional(v.unknown()),
  filteringPath: v.optional(v.unknown()),
  filteringRequestBody: v.optional(v.unknown()),
});

type Definition = v.InferOutput<typeof definition>;

export function* importNock(document: unknown, source: ImportSource): Iterable<Exchange> {
  for (const entry of entriesAt("", definition, document, source)) {
    if (entry.badheaders || entry.filteringPath || entry.filteringRequestBody) {
      source.lose("matching rules (badheaders, filteringPath, filteringRequestBody); use --ignore when you replay");
    }
    const headers = responseHeaders(entry);
    const isHex = entry.responseIsBinary || headerValue(headers, "content-encoding") !== undefined;
    const body = (isHex && fromHex(entry.response)) || serialised(entry.response);
    yield {
      method: entry.method,
      url: originOf(entry) + entry.path,
      headers: entry.reqheaders?.length ? entry.reqheaders : undefined,
      body: requestBody(entry.body),
      outcome: { kind: "response", status: entry.reply ?? entry.status, headers, body },
    };
  }
}

function originOf({ scope, port }: Definition): string {
  // nock 15 leaves the brackets off an IPv6 address.
  const origin = scope.replace(/\/\/([\da-f]*:[\da-f:.]*):(\d+)$/i, "//[$1]:$2").replace(/\/$/, "");
  return port === undefined || /:\d+$/.test(origin) ? origin : `${origin}:${port}`;
}

/** Up to nock 13 a flat list, and since then an object. The oldest files have only `headers`. */
function responseHeaders({ rawHeaders, headers }: Definition): Header[] {
  if (!rawHeaders) return headers;
  if (!Array.isArray(rawHeaders)) return headersFrom(Object.entries(rawHeaders));
  return headersFrom(rawHeaders.flatMap((name, at) => (at % 2 === 0 ? [[name, rawHeaders[at + 1]] as const] : [])));
}

function requestBody(body: unknown): Buffer | undefined {
  if (body === undefined || body === "*") return undefined;
  // Nothing marks a binary request, but nock writes hex only for bytes that are not UTF-8.
  const bytes = typeof body === "string" ? fromHex(body) : undefined;
  return bytes && !isUtf8(bytes) ? bytes : serialised(body);
}

/** One hex string or a list of them. */
function fromHex(value: unknown): Buffer | undefined {
  const pieces = [value].flat();
  if (!pieces.every((piece) => typeof piece === "string")) return undefined;
  const hex = pieces.join("");
  const bytes = Buffer.from(hex, "hex");
  return bytes.length * 2 === hex.length ? bytes : undefined;
}

/** nock keeps a JSON body as its parsed value. */
function serialised(value: unknown): Buffer {
  return Buffer.from(typeof value === "string" ? value : JSON.stringify(value));
}
