import { PART_END } from "./decode.ts";
import { byteClass } from "./span.ts";

const ENDS_URL = byteClass(/[\t-\r "<>\0]/);

/** Answers questions about a text at rising offsets, and remembers enough that no stretch is searched twice. */
export class Cursor {
  readonly #text: string;
  readonly #isDecoded: boolean;
  readonly #found = new Map<string, number>();
  #query = { until: 0, isOpen: false };

  constructor(text: string, isDecoded: boolean) {
    this.#text = text;
    this.#isDecoded = isDecoded;
  }

  /** Where a match of the sticky `pattern` at this offset ends. */
  past(pattern: RegExp, at: number): number | undefined {
    pattern.lastIndex = at;
    return pattern.test(this.#text) ? pattern.lastIndex : undefined;
  }

  /** Where `sought` next starts, or the end of the text. */
  next(sought: string, from: number): number {
    if ((this.#found.get(sought) ?? -1) < from) {
      const at = this.#text.indexOf(sought, from);
      this.#found.set(sought, at < 0 ? this.#text.length : at);
    }
    return this.#found.get(sought) as number;
  }

  /** The furthest that a value which starts here can reach. */
  endOfPart(from: number): number {
    return this.#isDecoded ? this.next(PART_END, from) : this.#text.length;
  }

  /** Whether a parameter of a URL's query starts here. */
  isInQuery(start: number): boolean {
    const text = this.#text;
    let at = start - 1;
    while (at >= this.#query.until && text[at] !== "?" && !ENDS_URL[text.charCodeAt(at)]) at--;
    this.#query = { until: start, isOpen: at < this.#query.until ? this.#query.isOpen : text[at] === "?" };
    return this.#query.isOpen && "?&;".includes(text.charAt(start - 1));
  }
}
