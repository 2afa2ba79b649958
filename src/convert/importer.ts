import * as v from "valibot";
import { validate } from "../input/validate.ts";
import type { FailedOutcome, Frame, Header, Unanswered } from "../interaction/types.ts";

/** A response as another tool kept it. Its body may still be compressed, and its headers may be stale. */
export interface ForeignResponse {
  readonly kind: "response";
  readonly status: number;
  readonly statusText?: string | null;
  readonly headers: readonly Header[];
  readonly body: Buffer;
  readonly atMs?: number;
  readonly trailers?: readonly Header[];
  readonly frames?: readonly Frame[];
}

/** One entry of another tool's file, in terms that are the same for every tool. */
export interface Exchange {
  readonly method: string;
  readonly url: string;
  /** Absent when the tool stored none. */
  readonly headers?: readonly Header[];
  /** Absent when the tool did not store it. */
  readonly body?: Buffer;
  readonly outcome: ForeignResponse | FailedOutcome | Unanswered;
  /** Milliseconds since 1970. */
  readonly startedAt?: number;
}

export interface ImportSource {
  readonly path: string;
  /** Tells the user of something that could not be carried over. Equal words are counted, not repeated. */
  lose(what: string): void;
}

/** Gives the exchanges of a parsed file, in the order in which they are to be replayed. */
export type Importer = (document: unknown, source: ImportSource) => Iterable<Exchange>;

/** Checks the entries of the list at `place` one at a time, so that a large file is not held twice. */
export function* entriesAt<S extends v.GenericSchema>(
  place: string,
  schema: S,
  document: unknown,
  { path }: ImportSource,
): Iterable<v.InferOutput<S>> {
  const keys = place === "" ? [] : place.split(".");
  const list = keys.reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], document);
  const entries = validate(v.array(v.unknown()), list, { name: `${path}: ${place}` });
  for (const [at, entry] of entries.entries()) {
    yield validate(schema, entry, { name: `${path}: ${place}[${at}]`, fix: "Correct that entry, or remove it." });
  }
}

export const LAST_DATE = Date.UTC(9999, 11, 31);

const bytes = v.custom<Buffer>(Buffer.isBuffer);

/** Every YAML scalar is read as text, and JSON has numbers in either form. */
export const numeric = v.pipe(v.union([v.number(), v.string()]), v.transform(Number), v.number("expected a number"));

/** Text, or YAML's binary. Nothing is an empty body. */
export const content = v.pipe(
  v.nullish(v.union([v.string(), bytes], "expected text"), ""),
  v.transform((given) => (typeof given === "string" ? Buffer.from(given) : given)),
);

/** Each name with one value or several, whichever way a tool lists them. */
export function headersFrom(entries: Iterable<readonly [unknown, unknown]>): Header[] {
  const headers: Header[] = [];
  for (const [name, values] of entries) {
    for (const value of Array.isArray(values) ? values : [values]) {
      headers.push([String(name), Buffer.isBuffer(value) ? value.toString("latin1") : String(value ?? "")]);
    }
  }
  return headers;
}

/** An object by name, or a list of `[name, value]` or of `{ name, value }`. */
export const headerList = v.pipe(
  v.nullish(
    v.custom<object>((given) => typeof given === "object", "expected headers"),
    [],
  ),
  v.transform((given) =>
    headersFrom(
      Array.isArray(given)
        ? given.map((item) => (Array.isArray(item) ? [item[0], item[1]] : [item?.name, item?.value]))
        : Object.entries(given),
    ),
  ),
);

/** `undefined` for text that is no date, or one outside the four-digit years that a recording can have. */
export function timeOf(date: string | null | undefined): number | undefined {
  const time = Date.parse(date ?? "");
  return time > 0 && time <= LAST_DATE ? time : undefined;
}
