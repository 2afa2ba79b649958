import type { Escaping } from "./escapes.ts";
import { lastUpTo, type Span } from "./span.ts";

/** Ends each decoded part, so that no value runs from one into the next. */
export const PART_END = "\0";

/** The bytes between two landmarks: how far `raise` has to walk. */
const LANDMARK_GAP = 128;
const LANDMARK_SIZE = 3;

function nextEscape(escaping: Escaping, text: string, from: number): number {
  for (let at = text.indexOf(escaping.lead, from); at >= 0; at = text.indexOf(escaping.lead, at + 1)) {
    if (escaping.read(text, at)) return at;
  }
  return text.length;
}

/**
 * Decodes the parts of a text that hold an escape, if any does. `text` is the byte string of `source`. Where an
 * earlier one of `escapings` applies, the later ones are left for another round.
 */
export function decodeParts(source: Buffer, text: string, escapings: readonly Escaping[]): DecodedParts | undefined {
  const hasEscape = escapings.some((escaping) => nextEscape(escaping, text, 0) < text.length);
  return hasEscape ? new DecodedParts(source, text, escapings) : undefined;
}

export class DecodedParts {
  readonly bytes: Buffer;
  readonly #source: Buffer;
  readonly #escapings: readonly Escaping[];
  #size = 0;
  /** Rows of an offset in `bytes`, the offset in the source that it came from, and the index of the escaping. */
  #landmarks = new Int32Array(4 * LANDMARK_SIZE);
  #landmarksEnd = 0;

  constructor(source: Buffer, text: string, escapings: readonly Escaping[]) {
    this.#source = source;
    this.#escapings = escapings;
    // Each part holds an escape, which shrinks by at least the byte that ends the part.
    this.bytes = Buffer.allocUnsafe(source.length);
    this.#decodeBetween(
      text,
      escapings.map(() => -1),
      0,
      0,
      text.length,
    );
    const used = this.bytes.subarray(0, this.#size);
    this.bytes = used.length * 2 < source.length ? Buffer.from(used) : used;
  }

  /** Moves spans of `bytes` to where they stand in the source. */
  raise(spans: readonly Span[]): Span[] {
    const text = this.#source.toString("latin1");
    return spans.map((span) => {
      const [start, , escaping] = this.#originOf(span.start, text);
      const [, end] = this.#originOf(span.end - 1, text);
      return { ...span, start, end, quote: span.quote && escaping.write(span.quote) };
    });
  }

  /** The byte or the escape that the byte at `offset` came from. */
  #originOf(offset: number, text: string): [start: number, end: number, escaping: Escaping] {
    const rows = this.#landmarks;
    const row = lastUpTo(this.#landmarksEnd / LANDMARK_SIZE, (index) => rows[index * LANDMARK_SIZE] as number, offset);
    let [decoded = 0, at = 0, level = 0] = rows.subarray(row * LANDMARK_SIZE, (row + 1) * LANDMARK_SIZE);
    const escaping = this.#escapings[level] as Escaping;
    for (;;) {
      const found = escaping.starts[text.charCodeAt(at)] ? escaping.read(text, at) : undefined;
      const end = at + (found ? found[0] : 1);
      decoded += found ? found[1].length : 1;
      if (decoded > offset) return [at, end, escaping];
      at = end;
    }
  }

  /** `escapes` holds the offset of the next escape of each kind, so that no stretch is searched twice. */
  #decodeBetween(text: string, escapes: number[], level: number, from: number, to: number): void {
    const escaping = this.#escapings[level];
    if (!escaping) return;
    let at = from;
    for (;;) {
      if ((escapes[level] as number) < at) escapes[level] = nextEscape(escaping, text, at);
      let start = escapes[level] as number;
      if (start >= to) break;
      while (start > at && !escaping.stops[this.#source[start - 1] as number]) start--;
      this.#decodeBetween(text, escapes, level + 1, at, start);
      at = this.#decodePart(text, level, start, to);
    }
    this.#decodeBetween(text, escapes, level + 1, at, to);
  }

  /** Returns where the part ended. */
  #decodePart(text: string, level: number, start: number, limit: number): number {
    const escaping = this.#escapings[level] as Escaping;
    let at = start;
    for (let stretchEnd = start; at >= stretchEnd && at < limit; ) {
      this.#mark(at, level);
      stretchEnd = Math.min(limit, at + LANDMARK_GAP);
      at = this.#decodeStretch(text, escaping, at, stretchEnd);
    }
    this.bytes[this.#size++] = PART_END.charCodeAt(0);
    return at;
  }

  /** This loop is where the time goes. */
  #decodeStretch(text: string, escaping: Escaping, start: number, limit: number): number {
    const { starts, stops, pairs } = escaping;
    const source = this.#source;
    const decoded = this.bytes;
    let size = this.#size;
    let at = start;
    while (at < limit) {
      const byte = source[at] as number;
      if (starts[byte] === 1) {
        const paired = pairs[source[at + 1] ?? 0] as number;
        if (paired !== 0) {
          decoded[size++] = paired;
          at += 2;
          continue;
        }
        const found = escaping.read(text, at);
        if (found) {
          // A decoded NUL must not pass for the end of the part.
          for (let index = 0; index < found[1].length; index++) decoded[size++] = found[1].charCodeAt(index) || 1;
          at += found[0];
          continue;
        }
      }
      if (stops[byte] === 1) break;
      decoded[size++] = byte;
      at++;
    }
    this.#size = size;
    return at;
  }

  #mark(at: number, level: number): void {
    if (this.#landmarksEnd === this.#landmarks.length) {
      const grown = new Int32Array(this.#landmarksEnd * 2);
      grown.set(this.#landmarks);
      this.#landmarks = grown;
    }
    this.#landmarks[this.#landmarksEnd++] = this.#size;
    this.#landmarks[this.#landmarksEnd++] = at;
    this.#landmarks[this.#landmarksEnd++] = level;
  }
}
