// The parts of an interaction that both formats write as JSON, in the same way.

import { isUtf8 } from "node:buffer";
import * as v from "valibot";
import { closedObject } from "../input/validate.ts";
import { NO_BYTES } from "../interaction/body.ts";
import type { Frame, Header } from "../interaction/types.ts";

export const WHOLE_URL = /^([Hh][Tt][Tt][Pp]|[Ww][Ss])[Ss]?:\/\/[^/?#]/;

export function described<S extends v.GenericSchema>(
  description: string,
  schema: S,
): v.OptionalSchema<v.GenericSchema<v.InferInput<S>, v.InferOutput<S>>, undefined> {
  return v.optional(v.pipe(schema as v.GenericSchema<v.InferInput<S>, v.InferOutput<S>>, v.description(description)));
}

export const headerPairs = v.array(v.strictTuple([v.string(), v.string()]));
export const milliseconds = v.number();
export const base64 = v.pipe(v.string(), v.regex(/^[A-Za-z0-9+/]*={0,2}$/, "is not base64"));
export const size = v.pipe(v.number(), v.integer(), v.minValue(0));
export const status = v.pipe(
  v.number(),
  v.integer(),
  v.minValue(100, "is not an HTTP status"),
  v.maxValue(999, "is not an HTTP status"),
);

export const sessionFields = {
  status: described("`failed` when the recorded run did not succeed.", v.picklist(["completed", "failed"])),
  recordedAt: described(
    "When it was recorded, in ISO 8601.",
    v.pipe(
      v.string(),
      v.check((text) => /^\d{4}-/.test(text) && !Number.isNaN(Date.parse(text)), "write it as 2026-01-31T12:00:00Z"),
    ),
  ),
  salt: described("Salts the digests of hidden paths.", v.string()),
  secretVariables: described(
    "The secret environment variables that were sent, each with the form of a stand-in.",
    v.record(v.string(), v.string()),
  ),
  addresses: described("Answers to the program's own name look-ups.", v.record(v.string(), v.array(v.string()))),
};

export const requestFields = {
  pathDigests: described("For a hidden path: the salted digest of each segment, or `*`.", v.array(v.string())),
  credentials: described(
    "The credential headers that were sent, without their values.",
    v.record(v.string(), v.string()),
  ),
  unknown: described("Parts of the request that match anything.", v.array(v.picklist(["headers", "body"]))),
};

export const errorFields = { code: v.string(), message: v.string() };

const frame = closedObject({
  from: v.picklist(["client", "server"]),
  kind: v.optional(v.picklist(["text", "binary", "close"])),
  code: v.optional(size),
  atMs: v.optional(milliseconds),
  text: v.optional(v.string()),
  base64: v.optional(base64),
});

export const frames = described("The messages of a WebSocket or a two-way stream.", v.array(frame));

export const responseFields = {
  statusText: described("Only when it is not the usual text for the status.", v.string()),
  interim: described("1xx responses that came first.", v.array(closedObject({ status, headers: headerPairs }))),
  frames,
  trailers: described("Headers that follow the body.", headerPairs),
  end: described(
    "How the body ended, if not normally: `open` if it never did, or an error.",
    v.union([v.literal("open"), closedObject(errorFields)]),
  ),
  gaveUpMs: described("When the client stopped waiting for the rest of the body.", milliseconds),
  wireCoding: described("The coding that was really used, where Content-Encoding says another.", v.string()),
  pathMarker: described("The text that stands where the response repeated the hidden path.", v.string()),
};

/** What `headerPairs` checks, many times faster. */
export function isHeaderList(value: unknown): value is Header[] {
  const isPair = (pair: unknown): boolean =>
    Array.isArray(pair) && pair.length === 2 && typeof pair[0] === "string" && typeof pair[1] === "string";
  return Array.isArray(value) && value.every(isPair);
}

/** Whether editors and the `sqlite3` shell show these bytes whole. */
export function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

export function spell(bytes: Buffer): { text: string } | { base64: string } {
  return isText(bytes) ? { text: bytes.toString() } : { base64: bytes.toString("base64") };
}

export function bytesOf({ text, base64 }: { text?: string | string[]; base64?: string }): Buffer {
  if (text !== undefined) return Buffer.from(typeof text === "string" ? text : text.join(""));
  return base64 === undefined ? NO_BYTES : Buffer.from(base64, "base64");
}

export function spellFrame({ from, kind, code, atMs, data }: Frame): v.InferInput<typeof frame> {
  return { from, kind, code, atMs, ...spell(data) };
}

export function frameOf({ from, kind, code, atMs = 0, ...content }: v.InferOutput<typeof frame>): Frame {
  const usualKind = content.base64 === undefined ? "text" : "binary";
  return { from, kind: kind ?? usualKind, data: bytesOf(content), atMs, ...(code !== undefined && { code }) };
}

/** Keys in order, so that a file does not depend on which came first in a run. */
export function sorted<T>(record: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1)));
}
