import { performance } from "node:perf_hooks";
import { printable } from "./terminal.ts";

/** Also the wait before the first line, so that quick work shows none. */
const REDRAW_MS = 200;
const ERASE_LINE = "\r\x1b[K";

/**
 * Yields `items`, and meanwhile keeps a line such as "Checking api.db 42%" on a terminal; without `total` it counts.
 * It needs no timer, so it works in a synchronous loop, and the line is erased however the loop ends.
 */
export function* withProgress<T>(
  label: string,
  items: Iterable<T>,
  total?: number,
  stream: NodeJS.WriteStream = process.stderr,
): Iterable<T> {
  if (!stream.isTTY || process.env.TERM === "dumb") return yield* items;
  let done = 0;
  let drawnAt = performance.now();
  let isShown = false;
  try {
    for (const item of items) {
      if (performance.now() - drawnAt >= REDRAW_MS) {
        const line = `${printable(label)} ${total ? `${Math.floor((100 * done) / total)}%` : done}`;
        // A line that wrapped could not be erased.
        stream.write(ERASE_LINE + line.slice(1 - (stream.columns || 80)));
        drawnAt = performance.now();
        isShown = true;
      }
      yield item;
      done++;
    }
  } finally {
    if (isShown) stream.write(ERASE_LINE);
  }
}
