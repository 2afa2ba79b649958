import { STATUS_CODES } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import { NO_BYTES } from "../interaction/body.ts";
import { decodeBody } from "../interaction/codings.ts";
import { HTTP_TOKEN, headerValue, withoutHeaders } from "../interaction/headers.ts";
import { bodyTooLarge, MAX_BODY_BYTES } from "../interaction/limits.ts";
import { HIDDEN_PATH } from "../interaction/placeholders.ts";
import type { Header, HttpResponse, Interaction, StoredRequest } from "../interaction/types.ts";
import { normalUrl, splitUrl } from "../interaction/url.ts";
import type { Exchange, ForeignResponse, ImportSource } from "./importer.ts";
import { withWildcards } from "./wildcards.ts";

const FORM = /^[\w.%[\]+-]+=[^\s&=]+(&[\w.%[\]+-]+=[^\s&=]*)*$/;
const LONGEST_GUESSED_FORM = 2 ** 16;

/** An exchange as offtape would have captured it, not yet redacted. `undefined` when it cannot be replayed. */
export function interactionFrom(
  exchange: Exchange,
  startMs: number,
  source: ImportSource,
  onPlaceholder: () => void,
): Interaction | undefined {
  const { outcome, body = NO_BYTES } = exchange;
  const method = exchange.method.toUpperCase();
  const headers = sendable(exchange.headers ?? guessedHeaders(body));
  const live = { method, url: exchange.url, headers, body: decoded(body, headers) };
  const written = withWildcards(live, onPlaceholder);
  // A user and password stay until the redactor has learned them.
  const user = /^\w+:\/\/([^/?#]*@)/.exec(written.url)?.[1] ?? "";
  const url = normalUrl(written.url.replace(user, ""))?.replace("//", () => `//${user}`);

  const flaw = flawIn(exchange, url);
  if (flaw || !url) return void source.lose(`left out, because ${flaw}`);
  if (!exchange.body) source.lose("the request's body is not in the file, so any body matches");
  // These tools see only the headers that are set above the layer that they patch, and filters remove more.
  const request: StoredRequest = { ...written, url, unknown: exchange.body ? ["headers"] : ["headers", "body"] };
  return { request, startMs, outcome: outcome.kind === "response" ? responseFrom(outcome, method) : outcome };
}

function flawIn({ method, url: written, outcome }: Exchange, url: string | undefined): string | undefined {
  if (!url || !/^(http|ws)s?:\/\//.test(url)) return "the URL is not that of an HTTP request";
  if (percentDecode(splitUrl(written).path) === HIDDEN_PATH) return "offtape hid the path before it wrote this file";
  if (!HTTP_TOKEN.test(method)) return "the method is not valid";
  const status = outcome.kind === "response" ? outcome.status : 200;
  return Number.isInteger(status) && status >= 100 && status <= 999 ? undefined : "the status is not valid";
}

function responseFrom(foreign: ForeignResponse, method: string): HttpResponse {
  const { status, statusText, trailers, frames, atMs = 0 } = foreign;
  const stored = withoutHeaders(sendable(foreign.headers), "transfer-encoding");
  const hasBody = method !== "HEAD" && status >= 200 && status !== 204 && status !== 304;
  const body = hasBody ? decoded(foreign.body, stored) : NO_BYTES;
  return {
    kind: "response",
    status,
    ...(statusText && statusText !== STATUS_CODES[status] && { statusText }),
    headers: hasBody ? withLength(stored, body) : stored,
    body,
    atMs: Math.round(atMs),
    ...(trailers?.length && { trailers: sendable(trailers) }),
    // No file says how a conversation ended.
    ...(frames && { frames, end: "open" }),
  };
}

/** Stored lengths are often stale. That of a compressed body is known only once replay has compressed it again. */
function withLength(headers: readonly Header[], body: Buffer): Header[] {
  if (headerValue(headers, "content-encoding") !== undefined) return withoutHeaders(headers, "content-length");
  return headers.map(([name, value]) => [name, name.toLowerCase() === "content-length" ? String(body.length) : value]);
}

function decoded(body: Buffer, headers: readonly Header[]): Buffer {
  if (body.length > MAX_BODY_BYTES) throw bodyTooLarge();
  return decodeBody(body, headerValue(headers, "content-encoding"));
}

/** As Node would have seen them: no pseudo-headers, one value a line, and a character a byte. */
function sendable(headers: readonly Header[]): Header[] {
  return headers.flatMap(([name, value]) => {
    if (!HTTP_TOKEN.test(name)) return [];
    if (/^[\t -~\x80-\xff]*$/.test(value)) return [[name, value]];
    const lines = Buffer.from(value.trim()).toString("latin1").split(/\r?\n/);
    return lines.map((line): Header => [name, line.replace(/[^\t -~\x80-\xff]/g, " ")]);
  });
}

/** Redacting and matching a form or an upload go by its Content-Type, so the body has to stand in for a lost one. */
function guessedHeaders(body: Buffer): Header[] {
  const start = body.toString("latin1", 0, LONGEST_GUESSED_FORM);
  const boundary = /^--(\S{1,70})\r\ncontent-disposition: form-data/i.exec(start)?.[1];
  if (boundary) return [["content-type", `multipart/form-data; boundary=${boundary}`]];
  return FORM.test(start) ? [["content-type", "application/x-www-form-urlencoded"]] : [];
}
