import { isBlank, isStandIn } from "./looks.ts";
import { SHAPES, type Shape } from "./shapes.ts";
import { matchAt, type Span } from "./span.ts";

/** A match that fails its test is searched again for other tokens, unless that would take long. */
const LONGEST_REREAD = 128;

const keyOf = (text: string, at: number): number =>
  (text.charCodeAt(at) << 16) | (text.charCodeAt(at + 1) << 8) | text.charCodeAt(at + 2);

const BY_FIRST_BYTES = new Map<number, (readonly [start: string, shape: Shape])[]>();
for (const shape of SHAPES) {
  for (const start of shape.starts) {
    BY_FIRST_BYTES.set(keyOf(start, 0), [...(BY_FIRST_BYTES.get(keyOf(start, 0)) ?? []), [start, shape]]);
  }
}

/** Finds the well-known tokens that start at one of `offsets`. */
export function findByShape(text: string, offsets: readonly number[]): Span[] {
  const spans: Span[] = [];
  let readUntil = 0;
  for (const at of offsets) {
    const candidates = at < readUntil ? undefined : BY_FIRST_BYTES.get(keyOf(text, at));
    if (!candidates) continue;
    for (const [prefix, shape] of candidates) {
      if (!text.startsWith(prefix, at)) continue;
      const isInWord = !shape.isContext && /[A-Za-z\d]/.test(text.charAt(at - 1));
      // In protobuf a string follows its tag and its length, and a length may look like a letter.
      if (isInWord && (text.charCodeAt(at - 2) & 0xe7) !== 0x02) continue;
      const rest = matchAt(shape.rest, text, at + prefix.length);
      if (!rest) continue;
      const end = at + prefix.length + rest[0].length;
      const start = shape.isContext ? end - (rest[1] as string).length : at;
      const value = text.slice(start, end);
      const isToken = !(isInWord && text.charCodeAt(at - 1) > value.length) && (shape.test?.(value) ?? true);
      if (isToken || end - at > LONGEST_REREAD) readUntil = end;
      if (isToken && !isBlank(value) && !isStandIn(value)) spans.push({ start, end, rule: shape.rule, value });
      break;
    }
  }
  return spans;
}

/** The vendor's prefix, if `value` is a well-known token. It is the same for every customer, so it is no secret. */
export function publicPrefixOf(value: string): string | undefined {
  return BY_FIRST_BYTES.get(keyOf(value, 0))?.find(
    ([prefix, { isContext }]) => !isContext && value.startsWith(prefix),
  )?.[0];
}
