import { decodeBody } from "../../interaction/codings.ts";
import { headerValue } from "../../interaction/headers.ts";
import type { Header } from "../../interaction/types.ts";
import { isGrpcFramed, plainMessages } from "./grpc-messages.ts";

/** What the program meant to send, with every coding undone. */
export function decodeRequestBody(raw: Buffer, headers: readonly Header[]): Buffer {
  if (raw.length === 0) return raw;
  const contentEncoding = headerValue(headers, "content-encoding");
  const isAwsChunked =
    contentEncoding?.includes("aws-chunked") || headerValue(headers, "x-amz-content-sha256")?.startsWith("STREAMING-");
  const body = decodeBody((isAwsChunked && joinAwsChunks(raw)) || raw, contentEncoding);
  return isGrpcFramed(headers) ? Buffer.concat(plainMessages([body], headers)) : body;
}

/**
 * Drops the sizes, signatures and trailing checksum of S3's streamed uploads, which differ between runs and can cut
 * a secret in two. Undefined if the body is not of that form.
 */
function joinAwsChunks(raw: Buffer): Buffer | undefined {
  const pieces: Buffer[] = [];
  for (let at = 0; ; ) {
    const lineEnd = raw.indexOf("\r\n", at);
    const digits = lineEnd > at && /^[\da-f]+(?=[;\r])/i.exec(raw.toString("latin1", at, at + 17));
    if (!digits) return undefined;
    const size = Number.parseInt(digits[0], 16);
    if (size === 0) return Buffer.concat(pieces);
    at = lineEnd + 2 + size + 2;
    pieces.push(raw.subarray(lineEnd + 2, at - 2));
  }
}
