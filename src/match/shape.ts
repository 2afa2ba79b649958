import { hash } from "node:crypto";
import { REDACTED } from "../interaction/placeholders.ts";
import { type Blindness, blinded, credentialValue, type Expectation } from "./expectation.ts";
import { type Fields, PRESENT, serialize } from "./fields.ts";
import type { LiveRequest } from "./live-request.ts";
import { isFilled, isWholeWildcard } from "./wildcards.ts";

/** A field with a wildcard, and how many characters before the first and after the last one are fixed. */
type Hole = readonly [field: string, before: number, after: number];

/**
 * What the stored requests of one kind leave open. Cutting the same holes into a live request gives a key that can
 * be looked up, so wildcards cost one look-up for each shape and not one comparison for each recording.
 */
export interface Shape {
  readonly blind: Blindness;
  readonly holes: readonly Hole[];
  readonly credentials: readonly string[];
  /** Whether equal keys are not proof: a wildcard is inside a text, or there is a token to look for. */
  readonly needsCheck: boolean;
}

export function shapeOf({ fields, blind, credentials }: Expectation): Shape {
  const holes: Hole[] = [];
  let needsCheck = credentials.some(([, tokens]) => tokens.length > 0);
  for (const [field, value] of fields) {
    const first = value.indexOf(REDACTED);
    if (first < 0) continue;
    const last = value.lastIndexOf(REDACTED);
    needsCheck ||= !isWholeWildcard(value);
    holes.push([field, isWholeWildcard(value) ? 0 : first, value.length - last - REDACTED.length]);
  }
  return { blind, holes, credentials: credentials.map(([name]) => name), needsCheck };
}

export function shapeId(shape: Shape): string {
  const { blind, holes, credentials, needsCheck } = shape;
  const isPlain = holes.length === 0 && !blind.body && !blind.knownHeaders && !blind.names;
  return isPlain ? `${blind.path} ${needsCheck} ${credentials}` : JSON.stringify(shape);
}

/** Orders the shapes that ask more of a request first, so that a loose recording is left for a request that needs it. */
export function byStrictness(a: Shape, b: Shape): number {
  const fixed = ({ holes }: Shape): number => holes.reduce((sum, [, before, after]) => sum + before + after, 0);
  return (
    b.credentials.length - a.credentials.length ||
    Number(a.blind.body) - Number(b.blind.body) ||
    a.holes.length - b.holes.length ||
    fixed(b) - fixed(a) ||
    Number(b.needsCheck) - Number(a.needsCheck)
  );
}

/** Cuts the holes into `fields`. `undefined` when they do not fit the shape. */
export function keyOf(fields: Fields, holes: readonly Hole[] = []): string | undefined {
  for (const [field, before, after] of holes) {
    const value = fields.get(field);
    if (value === undefined || value.length < before + after || (before === 0 && !isFilled(value))) return undefined;
    fields.set(field, PRESENT + value.slice(0, before) + value.slice(value.length - after));
  }
  const key = serialize(fields);
  // An index keeps every key, so it is a digest. UTF-8 would turn every lone surrogate into the same character.
  return hash("sha256", key.isWellFormed() ? key : Buffer.from(key, "utf16le"), "binary");
}

export function liveKey(live: LiveRequest, { blind, holes, credentials }: Shape): string | undefined {
  if (credentials.some((name) => credentialValue(live.request.headers, name) === "")) return undefined;
  return keyOf(blinded(live, blind), holes);
}
