import type { OutgoingHttpHeaders } from "node:http2";
import { codeOf } from "../../errors.ts";
import type { Header } from "../../interaction/types.ts";

/** HTTP/2 forbids the headers that describe an HTTP/1 connection. */
const HTTP1_ONLY = /^(connection|keep-alive|proxy-connection|transfer-encoding|upgrade|http2-settings|host)$/;

/** Node's limits on headers, memory and pings, out of the way. */
export const SESSION_OPTIONS = {
  maxHeaderListPairs: 2 ** 20,
  maxSendHeaderBlockLength: 2 ** 24,
  maxSessionMemory: 2 ** 20,
  maxOutstandingPings: 2 ** 16,
  settings: { enablePush: false, maxHeaderListSize: 2 ** 24 - 1 },
} as const;

/** Gives `send` the headers in the form that node:http2 takes. */
export function withHttp2Headers<T>(headers: readonly Header[], send: (fields: OutgoingHttpHeaders) => T): T {
  const fields: Record<string, string[]> = Object.create(null);
  for (const [key, value] of headers) {
    const name = key.toLowerCase();
    if (HTTP1_ONLY.test(name) || (name === "te" && value !== "trailers")) continue;
    fields[name] = [...(fields[name] ?? []), value];
  }
  try {
    return send(fields);
  } catch (error) {
    // Node refuses to repeat some headers, and does not export which.
    if (codeOf(error) !== "ERR_HTTP2_HEADER_SINGLE_VALUE") throw error;
    for (const [name, values] of Object.entries(fields)) if (name !== "set-cookie") fields[name] = [values.join(", ")];
    return send(fields);
  }
}
