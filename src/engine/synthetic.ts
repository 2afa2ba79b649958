import type { Header, HttpResponse } from "../interaction/types.ts";

/** A response that offtape makes up itself. */
export function jsonResponse(status: number, value: object, headers: readonly Header[] = []): HttpResponse {
  const body = Buffer.from(JSON.stringify(value));
  const framing: Header[] = [
    ["content-type", "application/json"],
    ["content-length", String(body.length)],
  ];
  return { kind: "response", status, headers: [...framing, ...headers], body, atMs: 0 };
}
