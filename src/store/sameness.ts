// What may differ between two recordings of an API that has not changed.
import { createHash } from "node:crypto";
import { headerValue, mediaType } from "../interaction/headers.ts";
import type { Call, Header, HttpRequest, HttpResponse, Outcome } from "../interaction/types.ts";
import { splitUrl, stableOrigin } from "../interaction/url.ts";
import { isVolatileResponseHeader } from "../interaction/volatile.ts";

type Message = Pick<HttpRequest, "headers" | "body">;

/** These come and go with the connection or a cache. That another volatile header came or went is a change. */
const COMES_AND_GOES = /^(content-length|transfer-encoding|connection|keep-alive|age)$/;
const ORIGIN_WITH_PORT = /\b(?:(?:http|ws)s?:\/\/)?(?:localhost|127\.0\.0\.1|\[::1\]):\d{5}\b/g;
/** Long enough to be an id or a port, and not a count. */
const WORD = /[\w-]{5,}/g;
/** A longer gap between two chunks was the server's doing. */
const PAUSE_MS = 50;

export function requestKey({ request, caseId }: Call): string {
  const { method, url, pathDigests, credentials, unknown } = request;
  const { origin, path, query } = splitUrl(url);
  const { headers, body } = withoutBoundary(request);
  const digest = body.length > 0 && createHash("sha256").update(body).digest("base64");
  const target = [stableOrigin(origin), path, query, pathDigests];
  return JSON.stringify([caseId, method, target, byName(headers), credentials, unknown, digest]);
}

/** The words in these requests, among which is any value that the program took from a response and sent back. */
export function wordsSentIn(requests: readonly HttpRequest[]): Set<string> {
  const words = new Set<string>();
  for (const { url, headers, body } of requests) {
    const sent = `${url.slice(splitUrl(url).origin.length)} ${headers.join(" ")} ${body.toString("latin1")}`;
    for (const [word] of sent.matchAll(WORD)) if (/\d/.test(word)) words.add(word);
  }
  return words;
}

/** A value with a word in `echoed` counts however volatile it is: a new request depends on it. */
export function isSameOutcome(old: Outcome, fresh: Outcome, echoed: ReadonlySet<string>): boolean {
  const isEchoed = (text: string): boolean =>
    echoed.size > 0 && (text.match(WORD) ?? []).some((one) => echoed.has(one));
  const steady = (text: string): string =>
    text.replace(ORIGIN_WITH_PORT, (origin) =>
      isEchoed(origin) ? origin : stableOrigin(origin.includes("//") ? origin : `tcp://${origin}`),
    );
  const steadyValue = ([name, value]: Header): string => {
    if (!isVolatileResponseHeader(name) || isEchoed(value)) return value;
    // A cookie's attributes hold dates, but its name and stand-in tie it to later requests.
    if (name === "set-cookie") return value.replace(/;.*/, "");
    // Keeping the old value of a header that is now redacted would keep a secret.
    return value.includes("[redacted") ? value : "";
  };
  const steadyHeaders = (headers: readonly Header[] = []): Header[] =>
    byName(headers).flatMap((header) => (COMES_AND_GOES.test(header[0]) ? [] : [[header[0], steadyValue(header)]]));
  const outline = (outcome: Outcome): string => {
    const messages = outcome.frames?.map(({ from, kind, code, data }) => [from, kind, code, data.toString("base64")]);
    if (outcome.kind !== "response")
      return steady(JSON.stringify([messages, outcome.kind === "error" && outcome.code + outcome.message]));
    const { status, statusText, interim, trailers, end, gaveUpMs, wireCoding, pathMarker } = outcome;
    const heads = [withoutBoundary(outcome).headers, trailers, ...(interim ?? []).map(({ headers }) => headers)];
    const statuses = [status, statusText, interim?.map((one) => one.status)];
    const ending = [end, gaveUpMs !== undefined];
    return steady(JSON.stringify([statuses, heads.map(steadyHeaders), messages, ending, wireCoding, pathMarker]));
  };

  if (old.kind !== fresh.kind || outline(old) !== outline(fresh)) return false;
  if (old.kind !== "response" || fresh.kind !== "response") return true;
  const [before, now] = [withoutBoundary(old).body, withoutBoundary(fresh).body];
  if (!before.equals(now) && steady(before.toString("latin1")) !== steady(now.toString("latin1"))) return false;
  return !isStream(fresh) || (keepsPauses(old, fresh) && keepsPauses(fresh, old));
}

/** Whether a client may act on part of the body. */
function isStream({ headers }: HttpResponse): boolean {
  return headerValue(headers, "content-length") === undefined && !/[/+]json$/.test(mediaType(headers));
}

/** Whether `other` is cut wherever `response` paused. Writes that come close together are joined or not by chance. */
function keepsPauses({ chunks = [] }: HttpResponse, other: HttpResponse): boolean {
  const cuts = new Set<number>();
  let offset = 0;
  for (const { size } of other.chunks ?? []) {
    offset += size;
    cuts.add(offset);
  }
  offset = 0;
  return chunks.every(({ size, atMs }, at) => {
    offset += size;
    return (chunks[at + 1]?.atMs ?? atMs) - atMs < PAUSE_MS || cuts.has(offset);
  });
}

function withoutBoundary(message: Message): Message {
  const type = headerValue(message.headers, "content-type") ?? "";
  const boundary = /^multipart\/.*\bboundary="?([^";]+)/i.exec(type)?.[1];
  if (!boundary) return message;
  return {
    headers: message.headers.map(([name, value]) => [name, value === type ? type.replace(boundary, "") : value]),
    body: Buffer.from(message.body.toString("latin1").replaceAll(`--${boundary}`, "--"), "latin1"),
  };
}

/** In lower case and in order of name, which keeps the order within a name. */
function byName(headers: readonly Header[]): Header[] {
  return headers
    .map(([name, value]): Header => [name.toLowerCase(), value])
    .sort(([a], [b]) => Number(a > b) - Number(a < b));
}
