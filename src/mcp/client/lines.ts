import type { Readable } from "node:stream";
import { MAX_BODY_BYTES } from "../../interaction/limits.ts";

const NEWLINE = 0x0a;

/** Calls `onLine` with each line, in linear time however long it is. A line past the size limit ends the reading. */
export function readLines(stream: Readable, onLine: (line: string) => void, onTooLong: () => void): void {
  let pieces: Buffer[] = [];
  let size = 0;
  const flush = (): void => {
    const line = Buffer.concat(pieces).toString().trimEnd();
    pieces = [];
    size = 0;
    if (line !== "") onLine(line);
  };
  stream.on("end", flush).on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      pieces.push(chunk.subarray(start, end));
      flush();
      start = end + 1;
    }
    pieces.push(chunk.subarray(start));
    size += chunk.length - start;
    if (size <= MAX_BODY_BYTES) return;
    stream.destroy();
    onTooLong();
  });
}

/** The last lines of some output. They stay whole, because half of a secret could not be masked. */
export class Tail {
  static readonly #KEPT = 100;
  readonly #lines: string[] = [];
  /** How many lines there have been. */
  count = 0;

  add(line: string): void {
    this.count++;
    if (this.#lines.push(line) > Tail.#KEPT) this.#lines.shift();
  }

  /** The lines that came after the first `count`. */
  since(count = 0): string {
    return this.#lines.slice(Math.max(0, this.#lines.length - (this.count - count))).join("\n");
  }
}
