/** The search looks at every fourth offset, so each needle is filed under four windows in a row. */
const STRIDE = 4;
const MOST_ANCHORS_TRIED = 32;
const BITS_A_WINDOW = 128;
const LONG_COMPARISON = 128;

interface Filed<T> {
  readonly text: string;
  /** Where in `text` the window ends. */
  readonly windowEnd: number;
  readonly meaning: T;
  /** Another with the same hash. */
  readonly next: Filed<T> | undefined;
  readonly count: number;
}

/** Gives the offset up to which nothing more need be found. */
type Found<T> = (start: number, end: number, meaning: T) => number;

/** Thirty bits, so that it is a small integer to V8. */
const hashOf = (earlier: number, later: number): number =>
  Math.imul(Math.imul(earlier, 0x85ebca6b) ^ (earlier >>> 15) ^ later, 0x9e3779b1) >>> 2;

const wordAt = (text: string, at: number): number =>
  text.charCodeAt(at) |
  (text.charCodeAt(at + 1) << 8) |
  (text.charCodeAt(at + 2) << 16) |
  (text.charCodeAt(at + 3) << 24);

/**
 * Finds any number of byte strings in one pass. Each is filed under the hashes of windows that few others share,
 * since keys have common prefixes. Unlike an Aho-Corasick automaton, it takes one more at any time for nothing.
 */
export class Needles<T> {
  readonly #texts = new Set<string>();
  readonly #long = new WindowIndex<T>(8);
  readonly #short = new WindowIndex<T>(4);

  /** `text` has at least seven bytes. */
  add(text: string, meaning: T): void {
    if (this.#texts.has(text)) return;
    this.#texts.add(text);
    (text.length >= this.#long.reach ? this.#long : this.#short).add(text, meaning);
  }

  search(bytes: Buffer, found: Found<T>): void {
    this.#long.search(bytes, found);
    this.#short.search(bytes, found);
  }
}

class WindowIndex<T> {
  /** The bytes that four windows in a row cover. */
  readonly reach: number;
  /** Clears the earlier word of a window that is only one word wide. */
  readonly #earlierMask: number;
  readonly #byHash = new Map<number, Filed<T>>();
  /** One bit for the top of each hash in use, which rules out nearly every offset. */
  #filter = new Int32Array(1 << 10);

  constructor(width: 4 | 8) {
    this.reach = width + STRIDE - 1;
    this.#earlierMask = width === 8 ? -1 : 0;
  }

  add(text: string, meaning: T): void {
    const anchor = this.#anchorOf(text);
    for (let windowEnd = anchor; windowEnd > anchor - STRIDE; windowEnd--) {
      const hash = this.#hashBefore(text, windowEnd);
      const next = this.#filedUnder(hash);
      this.#byHash.set(hash, { text, windowEnd, meaning, next, count: (next?.count ?? 0) + 1 });
      this.#mark(hash);
    }
    if (this.#byHash.size * BITS_A_WINDOW <= this.#filter.length * 32) return;
    this.#filter = new Int32Array(this.#filter.length * 4);
    for (const hash of this.#byHash.keys()) this.#mark(hash);
  }

  search(bytes: Buffer, found: Found<T>): void {
    if (this.#byHash.size === 0) return;
    const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let covered = { start: 0, end: 0 };
    let restsUntil: Map<T, number> | undefined;
    for (let end = this.#nextCandidate(words, 0); end > 0; end = this.#nextCandidate(words, end)) {
      const earlier = end > STRIDE ? words.getInt32(end - 8, true) & this.#earlierMask : 0;
      for (let filed = this.#byHash.get(hashOf(earlier, words.getInt32(end - 4, true))); filed; filed = filed.next) {
        const { text, windowEnd, meaning } = filed;
        const start = end - windowEnd;
        const isCovered = start > covered.start && start + text.length <= covered.end;
        if (isCovered || start < (restsUntil?.get(meaning) ?? 0)) continue;
        const agreeing = agreement(bytes, start, text);
        if (agreeing === text.length) covered = { start, end: found(start, start + text.length, meaning) };
        // Otherwise a repetitive needle could make a repetitive text start a long comparison at every offset.
        if (agreeing > LONG_COMPARISON) restsUntil = (restsUntil ?? new Map()).set(meaning, start + agreeing);
      }
    }
  }

  /** The end of the next window that passes the filter, or 0. This loop is where the time goes. */
  #nextCandidate(words: DataView, from: number): number {
    const filter = this.#filter;
    const mask = this.#earlierMask;
    const shift = this.#shift();
    let earlier = from > 0 ? words.getInt32(from - 4, true) : 0;
    for (let at = from, last = words.byteLength - 4; at <= last; at += STRIDE) {
      const later = words.getInt32(at, true);
      const bit = hashOf(earlier & mask, later) >>> shift;
      if (((filter[bit >>> 5] as number) & (1 << bit)) !== 0) return at + 4;
      earlier = later;
    }
    return 0;
  }

  #filedUnder(hash: number): Filed<T> | undefined {
    const bit = hash >>> this.#shift();
    return (this.#filter[bit >>> 5] as number) & (1 << bit) ? this.#byHash.get(hash) : undefined;
  }

  #shift(): number {
    return Math.clz32(this.#filter.length) - 6;
  }

  #mark(hash: number): void {
    const bit = hash >>> this.#shift();
    this.#filter[bit >>> 5] = (this.#filter[bit >>> 5] as number) | (1 << bit);
  }

  #hashBefore(text: string, end: number): number {
    return hashOf(this.#earlierMask && wordAt(text, end - 8), wordAt(text, end - 4));
  }

  #anchorOf(text: string): number {
    const step = Math.ceil(text.length / MOST_ANCHORS_TRIED);
    let best = { end: text.length, cost: Number.POSITIVE_INFINITY };
    for (let end = text.length; end >= this.reach && best.cost > 0; end -= step) {
      let cost = 0;
      for (let windowEnd = end; windowEnd > end - STRIDE; windowEnd--) {
        cost += this.#filedUnder(this.#hashBefore(text, windowEnd))?.count ?? 0;
      }
      if (cost < best.cost) best = { end, cost };
    }
    return best.end;
  }
}

/** How many of the last bytes of `text` are there. Keys differ most at the end. */
function agreement(bytes: Buffer, start: number, text: string): number {
  if (start + text.length > bytes.length) return 0;
  let at = text.length - 1;
  while (at >= 0 && bytes[start + at] === text.charCodeAt(at)) at--;
  return text.length - 1 - at;
}
