import { isAscii } from "node:buffer";
import { readFileSync, realpathSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import * as v from "valibot";
import { NO_BYTES } from "../../interaction/body.ts";
import { headerValue, mediaTypeOf } from "../../interaction/headers.ts";
import type { Frame, Header } from "../../interaction/types.ts";
import { type Exchange, entriesAt, headerList, type ImportSource, numeric, timeOf } from "../importer.ts";

const text = v.nullish(v.string());
const number = v.nullish(numeric, 0);
const payload = {
  mimeType: text,
  text,
  encoding: text,
  _encoding: text,
  _file: text,
  _isBinary: v.nullish(v.boolean()),
};

const harEntry = v.object({
  startedDateTime: text,
  request: v.object({
    method: v.string(),
    url: v.string(),
    headers: headerList,
    bodySize: number,
    postData: v.nullish(v.object({ ...payload, params: headerList })),
  }),
  response: v.object({
    status: numeric,
    statusText: text,
    headers: headerList,
    content: v.nullish(v.object({ ...payload, size: number }), {}),
    _error: text,
    _failureText: text,
  }),
  timings: v.nullish(v.object({ wait: number }), {}),
  _webSocketMessages: v.nullish(
    v.array(v.object({ type: v.string(), time: number, opcode: number, data: v.string() })),
  ),
  _id: v.optional(v.unknown()),
  _order: v.optional(v.unknown()),
});

export type HarEntry = v.InferOutput<typeof harEntry>;
export type HarContent = HarEntry["response"]["content"];
type Payload = Omit<HarContent, "size">;

const FRAME_KINDS: Readonly<Record<number, Frame["kind"]>> = { 1: "text", 2: "binary" };

/** Browsers' names for network errors, with Node's. */
const ERROR_CODES: readonly (readonly [sign: RegExp, code: string])[] = [
  [/NAME_NOT_RESOLVED|UNKNOWN_HOST/, "ENOTFOUND"],
  [/CONNECTION_REFUSED/, "ECONNREFUSED"],
  [/TIMED_OUT|NET_TIMEOUT/, "ETIMEDOUT"],
];

export function* importHar(document: unknown, source: ImportSource): Iterable<Exchange> {
  for (const entry of harEntries(document, source))
    yield* exchangeOf(entry, bytesIn(entry.response.content, source), source);
}

/** In the order in which the requests were made, which a HAR need not keep. */
export function harEntries(document: unknown, source: ImportSource): HarEntry[] {
  const entries = [...entriesAt("log.entries", harEntry, document, source)];
  const dated = entries.map((entry) => ({ entry, time: timeOf(entry.startedDateTime) ?? 0 }));
  return dated.sort((a, b) => a.time - b.time).map(({ entry }) => entry);
}

/** Nothing, when the response had a body and `body` is absent: an empty one would be a false answer. */
export function exchangeOf(entry: HarEntry, body: Buffer | undefined, source: ImportSource): Exchange[] {
  const { request, response, timings, _webSocketMessages: messages } = entry;
  const { status, statusText, content } = response;
  const startedAt = timeOf(entry.startedDateTime);
  const sent = { method: request.method, url: request.url, headers: request.headers, startedAt };
  const atMs = Math.max(0, timings.wait);
  const exchange = (outcome: Exchange["outcome"]): Exchange[] => [
    { ...sent, body: requestBody(request, source), outcome },
  ];
  if (status <= 0) return exchange(failureOf(response._error ?? response._failureText ?? "", atMs));
  if (!body && content.size > 0 && request.method !== "HEAD" && (status < 300 || status >= 400)) {
    source.lose("left out, because the file does not hold the response's body");
    return [];
  }
  const frames = messages?.flatMap(({ type, time, opcode, data }): Frame[] => {
    const kind = FRAME_KINDS[opcode];
    const bytes = Buffer.from(data, kind === "text" ? "utf8" : "base64");
    const since = Math.max(0, Math.round(time * 1000 - (startedAt ?? Number.POSITIVE_INFINITY)));
    return kind ? [{ from: type === "send" ? "client" : "server", kind, data: bytes, atMs: since }] : [];
  });
  const isPlain = typeof content.text === "string" && !content.encoding && !content._isBinary;
  const headers = isPlain && body && !isAscii(body) ? response.headers.map(asUtf8) : response.headers;
  return exchange({ kind: "response", status, statusText, headers, body: body ?? NO_BYTES, atMs, frames });
}

export function bytesIn({ text, encoding, _encoding, _file }: Payload, source: ImportSource): Buffer | undefined {
  if (_file) return attachment(_file, source.path);
  if (typeof text !== "string") return undefined;
  // A hook may have put plain text in and left the flag.
  return Buffer.from(text, (encoding ?? _encoding) === "base64" && /^[\w+/=\r\n-]*$/.test(text) ? "base64" : "utf8");
}

/** Playwright keeps bodies in files beside the HAR. Nothing outside its folder is read. */
function attachment(name: string, harPath: string): Buffer | undefined {
  try {
    const folder = realpathSync(dirname(harPath));
    const path = realpathSync(resolve(folder, name));
    return path.startsWith(folder + sep) ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}

function requestBody({ postData, headers, bodySize }: HarEntry["request"], source: ImportSource): Buffer | undefined {
  const length = Number(headerValue(headers, "content-length") ?? bodySize);
  if (!postData) return length > 0 ? undefined : NO_BYTES;
  const bytes = bytesIn(postData, source);
  const type = mediaTypeOf(postData.mimeType ?? "");
  // Browsers leave the files out of an upload.
  if (type.startsWith("multipart/") && (bytes?.length ?? 0) < length) return undefined;
  if (bytes?.length) return bytes;
  if (type === "application/x-www-form-urlencoded" && postData.params.length > 0) {
    return Buffer.from(new URLSearchParams(postData.params as [string, string][]).toString());
  }
  return length > 0 || postData.params.length > 0 ? undefined : bytes;
}

function failureOf(message: string, atMs: number): Exchange["outcome"] {
  if (message.includes("ABORTED")) return { kind: "unanswered" };
  const code = ERROR_CODES.find(([sign]) => sign.test(message))?.[1] ?? /^(E[A-Z_]+): /.exec(message)?.[1];
  return { kind: "error", code: code ?? "ECONNRESET", message: message || "the request failed", atMs };
}

/** A HAR's text has been turned into UTF-8, whatever its header still says. */
function asUtf8([name, value]: Header): Header {
  return [
    name,
    name.toLowerCase() === "content-type" ? value.replace(/(?<=charset=)(?!"?utf-8)[^;]+/i, "utf-8") : value,
  ];
}
