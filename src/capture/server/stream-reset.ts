import type { NetworkError } from "../../interaction/types.ts";

/** HTTP/2's error codes, in order from 0. */
const REASONS = [
  "NO_ERROR PROTOCOL_ERROR INTERNAL_ERROR FLOW_CONTROL_ERROR SETTINGS_TIMEOUT STREAM_CLOSED FRAME_SIZE_ERROR",
  "REFUSED_STREAM CANCEL COMPRESSION_ERROR CONNECT_ERROR ENHANCE_YOUR_CALM INADEQUATE_SECURITY HTTP_1_1_REQUIRED",
].flatMap((row) => row.split(" "));

const CODE = "ERR_HTTP2_STREAM_ERROR";

/** The error of one HTTP/2 stream that was reset, in Node's words. */
export function streamReset(reason: number): NetworkError {
  return { code: CODE, message: `Stream closed with error code NGHTTP2_${REASONS[reason] ?? "INTERNAL_ERROR"}` };
}

/** Undefined if `error` befell the whole connection. */
export function resetReason({ code, message }: NetworkError): number | undefined {
  if (code !== CODE) return undefined;
  const reason = REASONS.indexOf(message.replace(/.*NGHTTP2_/, ""));
  return reason < 0 ? REASONS.indexOf("INTERNAL_ERROR") : reason;
}
