/** Request headers that differ between runs, clients or hops. They are neither stored nor compared. */
const VOLATILE_REQUEST_HEADERS = [
  // The connection and the framing.
  "host|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|content-length|content-encoding",
  "accept-encoding|sec-fetch-.*|sec-websocket-(key|version|extensions)|grpc-(timeout|accept-encoding)",
  // Tracing.
  "traceparent|tracestate|baggage|b3|x-b3-.*|sentry-trace|x-datadog-.*|x-amzn-trace-id|x-cloud-trace-context",
  "(.*-)?(request|correlation|trace|invocation)-id|grpc-trace-bin",
  // What an SDK says of itself.
  "(.*-)?user-agent|x-stainless-.*|x-stripe-client-telemetry|amz-sdk-.*|x-goog-api-client",
  "(.*-)?idempotency-(key|token)",
  // The dates and digests that go with a signature.
  "date|x-(amz|ms|goog)-date|x-amz-content-sha256|x-amz-checksum-(crc|sha).*|x-amz-decoded-content-length|content-md5",
];

/** Response headers that change on every call. They are stored, but a change in them alone is no change. */
const VOLATILE_RESPONSE_HEADERS = [
  "date|age|expires|keep-alive|connection|via|server-timing|alt-svc|report-to|nel|traceparent|set-cookie",
  "content-length|transfer-encoding|cf-ray|cf-cache-status|x-cache.*|x-served-by|x-timer|x-runtime|x-amz-id-2|x-amz-cf-.*",
  "(.*-)?(request|correlation|trace)-?id|.*rate-?limit.*|.*(processing-ms|response-time|service-time)",
  "sec-websocket-accept|idempotency-key|original-request",
];

const oneOf = (rows: readonly string[]): RegExp => new RegExp(`^(?:${rows.join("|")})$`, "i");
const volatileInRequest = oneOf(VOLATILE_REQUEST_HEADERS);
const volatileInResponse = oneOf(VOLATILE_RESPONSE_HEADERS);

export const isVolatileRequestHeader = (name: string): boolean => volatileInRequest.test(name);
export const isVolatileResponseHeader = (name: string): boolean => volatileInResponse.test(name);
