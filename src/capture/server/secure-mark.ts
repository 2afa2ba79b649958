// The preload imports this file, so it imports nothing.
import type { Destination } from "./types.ts";

/** No HTTP request and no TLS handshake starts with this byte. */
export const SECURE_MARK = 0;

/**
 * What the preload writes into a CONNECT tunnel in place of a TLS handshake. Plain HTTP follows it, and the real
 * connection is made with these options.
 */
export function secureMark(tls: Destination["tls"]): string {
  return `${String.fromCharCode(SECURE_MARK)}${JSON.stringify(tls ?? {})}\n`;
}

/** `line` is a whole mark. */
export function readSecureMark(line: Buffer): Destination["tls"] {
  return JSON.parse(line.toString("utf8", 1), (_key, value) => (value?.type === "Buffer" ? Buffer.from(value) : value));
}
