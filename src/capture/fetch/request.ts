// The request that fetch would put on the wire, worked out for plain arguments only. For anything unusual, and
// anything that fetch would reject, there is none, and the real fetch takes the call.
import { URL, URLSearchParams } from "node:url";
import { MAX_BODY_BYTES } from "../../interaction/limits.ts";
import type { Header, HttpRequest } from "../../interaction/types.ts";

type Body = { readonly bytes: Buffer; readonly type?: string };

const anything = (): boolean => true;
const oneOf =
  (...values: unknown[]) =>
  (value: unknown): boolean =>
    values.includes(value);

const tagOf = (value: unknown): unknown => (value as { [Symbol.toStringTag]?: string } | null)?.[Symbol.toStringTag];

/** Every option that fetch reads, with the values that change nothing here. It ignores all others, as this does. */
const OPTIONS: readonly (readonly [name: string, isPlain: (value: unknown) => boolean])[] = [
  ["signal", (value) => value === null || tagOf(value) === "AbortSignal"],
  ["redirect", oneOf("follow", "manual", "error")],
  ["credentials", oneOf("omit", "same-origin", "include")],
  ["duplex", oneOf("half")],
  ["mode", oneOf("cors")],
  ["cache", oneOf("default")],
  ["keepalive", anything],
  ...["dispatcher", "integrity", "referrer", "referrerPolicy", "priority", "window"].map(
    (name) => [name, oneOf()] as const,
  ),
];

const METHOD = /^(?:(get|head|post|put|delete|options)|PATCH)$/i;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^(?![ \t])[\t\x20-\x7e\x80-\xff]*(?<![ \t])$/;

/** Fetch changes these, refuses them, or sends others because of them. */
const SPECIAL_HEADER =
  /^(host|connection|keep-alive|upgrade|expect|transfer-encoding|content-(length|encoding)|range|if-.*|sec-.*|proxy-.*|__proto__)$/;

/** The lowest port above all that fetch refuses, such as 25 and 6000. */
const SAFE_PORTS_FROM = 10081;
const USUAL_PORTS = new Set(["", "3000", "4000", "5000", "8000", "8080", "8443", "9000"]);

const NO_BODY: Body = { bytes: Buffer.alloc(0) };

function bodyOf(body: unknown): Body | undefined {
  if (body === undefined || body === null) return NO_BODY;
  if (typeof body === "string") return { bytes: Buffer.from(body), type: "text/plain;charset=UTF-8" };
  if (tagOf(body) === "Uint8Array") return { bytes: Buffer.from(body as Uint8Array) };
  if (!(body instanceof URLSearchParams)) return undefined;
  return { bytes: Buffer.from(body.toString()), type: "application/x-www-form-urlencoded;charset=UTF-8" };
}

function entriesOf(headers: unknown): unknown[] | undefined {
  if (headers === undefined) return [];
  if (typeof headers !== "object" || headers === null) return undefined;
  if (Array.isArray(headers) || tagOf(headers) === "Headers") return [...(headers as Iterable<unknown>)];
  const entries = Object.entries(headers);
  return Symbol.iterator in headers || Reflect.ownKeys(headers).length !== entries.length ? undefined : entries;
}

/** By lower-case name. */
function headersOf(given: unknown): Map<string, Header> | undefined {
  const entries = entriesOf(given);
  if (!entries) return undefined;
  const headers = new Map<string, Header>();
  for (const entry of entries) {
    const [name, value] = Array.isArray(entry) && entry.length === 2 ? entry : [];
    if (typeof name !== "string" || typeof value !== "string") return undefined;
    const key = name.toLowerCase();
    if (!HEADER_NAME.test(name) || !HEADER_VALUE.test(value) || SPECIAL_HEADER.test(key) || headers.has(key))
      return undefined;
    headers.set(key, [name, value]);
  }
  return headers;
}

function urlOf(input: unknown): URL | undefined {
  const url = typeof input === "string" || input instanceof URL ? URL.parse(String(input)) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  // Versions of fetch differ on whether a bare "?" is sent.
  if (url.hash || /[?#]$/.test(url.href)) return undefined;
  return USUAL_PORTS.has(url.port) || Number(url.port) >= SAFE_PORTS_FROM ? url : undefined;
}

export function plainRequest(input: unknown, init: RequestInit): HttpRequest | undefined {
  for (const [name, isPlain] of OPTIONS) {
    const value: unknown = Reflect.get(init, name);
    if (value !== undefined && !isPlain(value)) return undefined;
  }
  const { method: given = "GET" } = init;
  const known = typeof given === "string" ? METHOD.exec(given) : null;
  if (!known || !(known[1] || given === "PATCH")) return undefined;
  const method = given.toUpperCase();
  const url = urlOf(input);
  const body = url && bodyOf(init.body);
  const own = body && headersOf(init.headers);
  if (!url || !body || !own || body.bytes.length > MAX_BODY_BYTES) return undefined;
  if (body !== NO_BODY && (method === "GET" || method === "HEAD")) return undefined;

  // Left out: the headers of the transport, which vary with the version of Node and never decide a match.
  const headers: Header[] = [["host", url.host], ...own.values()];
  const fill = (name: string, value: string | undefined): void => {
    if (value !== undefined && !own.has(name)) headers.push([name, value]);
  };
  fill("content-type", body.type);
  fill("accept", "*/*");
  fill("accept-language", "*");
  fill("user-agent", "node");
  return { method, url: url.href, headers, body: body.bytes };
}
