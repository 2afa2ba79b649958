import { codingsIn, encodeBody } from "../../interaction/codings.ts";
import { headerValue, withoutHeaders } from "../../interaction/headers.ts";
import type { Header, HttpResponse } from "../../interaction/types.ts";

/** Digests of the bytes on the wire. Compressing a body again need not give those bytes. */
const WIRE_DIGEST = /^(content-md5|(content-|repr-)?digest|x-amz-checksum-(crc|sha).*|x-amz-crc32|x-goog-hash)$/i;

export const hasBody = (method: string, status: number): boolean =>
  method !== "HEAD" && status >= 200 && status !== 204 && status !== 304;

/** The codings that a replay applies to the stored body. */
export const wireCodings = ({ wireCoding, headers }: HttpResponse): string[] =>
  codingsIn(wireCoding ?? headerValue(headers, "content-encoding"));

export const closesConnection = (headers: readonly Header[]): boolean =>
  /\bclose\b/i.test(headerValue(headers, "connection") ?? "");

/**
 * The headers that a client gets over HTTP/1.1 when `response` is replayed to a request with this method: the stored
 * ones, with framing that fits the body as it is now. `wire` is the encoded body, for a caller that has it.
 */
export function wireHeaders(response: HttpResponse, method: string, wire?: readonly Buffer[]): readonly Header[] {
  if (!hasBody(method, response.status)) return response.headers;
  const { end } = response;
  const codings = wireCodings(response);
  const headers = codings.length > 0 ? response.headers.filter(([name]) => !WIRE_DIGEST.test(name)) : response.headers;
  const declared = headerValue(headers, "content-length");
  const isChunked = headerValue(headers, "transfer-encoding") !== undefined;
  if (declared === undefined) {
    return isChunked || closesConnection(headers) ? headers : [...headers, ["Transfer-Encoding", "chunked"]];
  }
  if (isChunked) return withoutHeaders(headers, "content-length");

  const pieces = wire ?? [encodeBody(response.body, codings)];
  const sent = pieces.reduce((sum, piece) => sum + piece.length, 0);
  // A body that never ended must still fall short of its length.
  const length = String(end ? Math.max(Number(declared) || 0, sent + 1) : sent);
  if (length === declared) return headers;
  const isLength = ([name]: Header): boolean => name.toLowerCase() === "content-length";
  const first = headers.findIndex(isLength);
  return headers.flatMap((line, index): Header[] =>
    index === first ? [[line[0], length]] : isLength(line) ? [] : [line],
  );
}
