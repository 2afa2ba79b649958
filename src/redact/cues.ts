// One quick pass over the bytes finds the few offsets at which a secret name may end or a token may start.
// Every rule then looks at those offsets alone, so more rules cost no more time.
import { byteClass } from "./span.ts";

export interface Cues {
  readonly nameEnds: readonly number[];
  readonly shapeStarts: readonly number[];
}

const NAME_END = 1;
const SHAPE_START = 2;
/** The codes of `-_.` and of other punctuation. Spaces are among the latter, or indentation would look like a PEM key. */
const SEPARATORS = [27, 0];
const STEP = 4;

/** Five bits for each byte, whatever its case, so that three bytes index a table that stays in the CPU's cache. */
const FOLDED = new Uint8Array(256).fill(31, 0x80);
for (const [code, group] of [..."abcdefghijklmnopqrstuvwxyz", "-_.", "0123456789", ":", "/"].entries()) {
  for (const character of group + group.toUpperCase()) FOLDED[character.charCodeAt(0)] = code + 1;
}
const FOLLOWS_NAME = byteClass(/["'=:>[\]% \t]/);

const fold = (text: string, at: number): number => FOLDED[text.charCodeAt(at)] as number;

/** `nameEndings` have no separators, though the names in a text may. `shapeStarts` have three characters or more. */
export function createCueFinder(
  nameEndings: readonly string[],
  shapeStarts: readonly string[],
): (bytes: Buffer) => Cues {
  const table = new Uint8Array(1 << 15);
  const mark = (kind: number, firsts: number[], seconds: number[], third: number): void => {
    for (const index of firsts.flatMap((first) => seconds.map((second) => (first << 10) | (second << 5) | third))) {
      table[index] = (table[index] as number) | kind;
    }
  };
  const any = Array.from({ length: 32 }, (_, code) => code);
  for (const name of nameEndings) {
    const back = (count: number): number[] => (count > name.length ? any : [fold(name, name.length - count)]);
    const last = fold(name, name.length - 1);
    mark(NAME_END, [...back(3), ...SEPARATORS], back(2), last);
    mark(NAME_END, back(2), SEPARATORS, last);
  }
  for (const start of shapeStarts) mark(SHAPE_START, [fold(start, 0)], [fold(start, 1)], fold(start, 2));
  return (bytes) => findCues(bytes, table);
}

function findCues(bytes: Buffer, table: Uint8Array): Cues {
  const nameEnds: number[] = [];
  const shapeStarts: number[] = [];
  for (let from = 0; from < bytes.length; from += STEP) {
    from = skipUnmarked(bytes, table, from);
    let recent = foldedBefore(bytes, from);
    for (let at = from; at < from + STEP && at < bytes.length; at++) {
      recent = ((recent << 5) | (FOLDED[bytes[at] as number] as number)) & 0x7fff;
      const kind = table[recent] as number;
      if (kind & NAME_END && FOLLOWS_NAME[bytes[at + 1] ?? 0]) nameEnds.push(at + 1);
      if (kind & SHAPE_START) shapeStarts.push(at - 2);
    }
  }
  return { nameEnds, shapeStarts };
}

function foldedBefore(bytes: Buffer, end: number): number {
  let recent = 0;
  for (let at = Math.max(0, end - 2); at < end; at++) recent = (recent << 5) | (FOLDED[bytes[at] as number] as number);
  return recent;
}

/** Skips whole steps in which no three bytes end that `table` marks. This loop is where the time goes. */
function skipUnmarked(bytes: Buffer, table: Uint8Array, from: number): number {
  const folded = FOLDED;
  let recent = foldedBefore(bytes, from);
  let at = from;
  for (const last = bytes.length - STEP; at <= last; at += STEP) {
    recent =
      ((recent & 0x3ff) << 20) |
      ((folded[bytes[at] as number] as number) << 15) |
      ((folded[bytes[at + 1] as number] as number) << 10) |
      ((folded[bytes[at + 2] as number] as number) << 5) |
      (folded[bytes[at + 3] as number] as number);
    const early = (table[recent >> 15] as number) | (table[(recent >> 10) & 0x7fff] as number);
    if (early | (table[(recent >> 5) & 0x7fff] as number) | (table[recent & 0x7fff] as number)) break;
  }
  return at;
}
