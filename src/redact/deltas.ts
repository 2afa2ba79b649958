// A language model streams its answer a few characters an event, so a secret in it is whole in none of them.
import { endOfString } from "../interaction/json.ts";
import { lastUpTo, type Range, type Span } from "./span.ts";

const STREAM_START = /^\s{0,8}(?:(?:data|event|id|retry)?:|\{"model")/;
const STREAMS_DELTAS = /"delta"|"candidates"|"done": ?false/;
const DELTA = /"(content|text|delta|partial_json|arguments|thinking|reasoning|reasoning_content|response)": ?(?=")/g;

/** One event's share of the joined text. */
export interface Delta extends Range {
  /** Where it starts in the joined text. */
  readonly at: number;
}

export interface Joined {
  /** Still JSON-escaped. The text of each key ends with a NUL. */
  readonly bytes: Buffer;
  readonly deltas: readonly Delta[];
}

/** What the deltas of a model's stream add up to. Undefined if `text` is no such stream. */
export function joinDeltas(text: string): Joined | undefined {
  if (!STREAM_START.test(text) || !STREAMS_DELTAS.test(text)) return undefined;
  const byKey = new Map<string, Range[]>();
  for (let found = DELTA.exec(text); found; found = DELTA.exec(text)) {
    const [key, start, end] = [found[1] as string, DELTA.lastIndex + 1, endOfString(text, DELTA.lastIndex) - 1];
    if (!byKey.has(key)) byKey.set(key, []);
    if (end > start) byKey.get(key)?.push({ start, end });
  }
  const deltas: Delta[] = [];
  let joined = "";
  for (const ranges of byKey.values()) {
    for (const { start, end } of ranges) {
      deltas.push({ start, end, at: joined.length });
      joined += text.slice(start, end);
    }
    joined += "\0";
  }
  return { bytes: Buffer.from(joined, "latin1"), deltas };
}

/** The parts of a span of the joined text, in the stream. The first gets the placeholder and the rest are emptied. */
export function splitAmong(deltas: readonly Delta[], span: Span): Span[] {
  const first = lastUpTo(deltas.length, (index) => (deltas[index] as Delta).at, span.start);
  const parts: Span[] = [];
  for (let index = first, delta = deltas[index]; delta && delta.at < span.end; delta = deltas[++index]) {
    const shift = delta.start - delta.at;
    const range = { start: Math.max(delta.start, span.start + shift), end: Math.min(delta.end, span.end + shift) };
    parts.push(index === first ? { ...span, ...range } : { ...span, ...range, filler: "", wildcard: true });
  }
  return parts;
}
