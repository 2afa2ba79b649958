import { SHORTEST_SOUGHT } from "./looks.ts";

interface Needle<T> {
  readonly text: string;
  /** Where in `text` the window that it is filed under ends. */
  readonly anchorEnd: number;
  readonly meaning: T;
}

const WINDOW = SHORTEST_SOUGHT;
const SHIFT = 32 / WINDOW;
const MOST_ANCHORS_TRIED = 64;
const BITS_A_NEEDLE = 128;

const SCATTERED = new Int32Array(256).map((_, byte) => {
  const mixed = Math.imul(byte + 1, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) ^ (mixed >>> 13);
});

/** Each byte is shifted out of the hash after `WINDOW` more, so the hash rolls with no subtraction. */
function hashBefore(text: string, end: number): number {
  let hash = 0;
  for (let at = end - WINDOW; at < end; at++) hash = ((hash << SHIFT) + (SCATTERED[text.charCodeAt(at)] as number)) | 0;
  return hash;
}

/**
 * Finds any number of byte strings in one pass. Each is filed under the hash of one of its windows that few others
 * share, since keys have common prefixes. Unlike an Aho-Corasick automaton, it takes one more at any time for nothing.
 */
export class Needles<T> {
  readonly #byHash = new Map<number, Needle<T>[]>();
  readonly #texts = new Set<string>();
  /** One bit for the top of each hash in use, which rules out nearly every offset. */
  #filter = new Int32Array(1 << 10);

  /** `text` has at least `SHORTEST_SOUGHT` bytes. */
  add(text: string, meaning: T): void {
    if (this.#texts.has(text)) return;
    this.#texts.add(text);
    const anchorEnd = this.#anchorOf(text);
    const hash = hashBefore(text, anchorEnd);
    const bucket = this.#byHash.get(hash >> 2) ?? [];
    bucket.push({ text, anchorEnd, meaning });
    this.#byHash.set(hash >> 2, bucket);
    if (this.#texts.size * BITS_A_NEEDLE <= this.#filter.length * 32) {
      this.#mark(hash);
      return;
    }
    this.#filter = new Int32Array(this.#filter.length * 4);
    for (const key of this.#byHash.keys()) this.#mark(key << 2);
  }

  /** `found` returns the offset up to which nothing more need be found. */
  search(bytes: Buffer, found: (start: number, end: number, meaning: T) => number): void {
    if (this.#texts.size === 0) return;
    const [filter, scattered] = [this.#filter, SCATTERED];
    const shift = Math.clz32(filter.length) - 4;
    let [hash, covered] = [0, 0];
    for (let at = 0, length = bytes.length; at < length; at++) {
      hash = ((hash << SHIFT) + (scattered[bytes[at] as number] as number)) | 0;
      const bit = hash >>> shift;
      if (((filter[bit >>> 5] as number) & (1 << bit)) === 0) continue;
      const coveredBefore = covered;
      for (const { text, anchorEnd, meaning } of this.#byHash.get(hash >> 2) ?? []) {
        const start = at + 1 - anchorEnd;
        const end = start + text.length;
        if (end > coveredBefore && holds(bytes, start, text)) covered = Math.max(covered, found(start, end, meaning));
      }
    }
  }

  #mark(hash: number): void {
    const bit = hash >>> (Math.clz32(this.#filter.length) - 4);
    this.#filter[bit >>> 5] = (this.#filter[bit >>> 5] as number) | (1 << bit);
  }

  /** A window that repeats within the needle would let a repetitive text start a long comparison at every offset. */
  #anchorOf(text: string): number {
    const step = Math.ceil(text.length / MOST_ANCHORS_TRIED);
    let best = { end: text.length, cost: Number.POSITIVE_INFINITY };
    for (let end = text.length; end >= WINDOW && best.cost > 0; end -= step) {
      const repeats = text.indexOf(text.slice(end - WINDOW, end)) < end - WINDOW;
      const cost = (this.#byHash.get(hashBefore(text, end) >> 2)?.length ?? 0) + (repeats ? end : 0);
      if (cost < best.cost) best = { end, cost };
    }
    return best.end;
  }
}

function holds(bytes: Buffer, start: number, text: string): boolean {
  if (start < 0 || start + text.length > bytes.length) return false;
  for (let at = text.length - 1; at >= 0; at--) if (bytes[start + at] !== text.charCodeAt(at)) return false;
  return true;
}
