import { pipeline } from "node:stream/promises";
import { codeOf } from "../errors.ts";

const BATCH_LENGTH = 65_536;

/** Writes no faster than the reader reads, and stops without a word when it has gone, as `head` does. */
export async function printLines(lines: Iterable<string>): Promise<void> {
  try {
    await pipeline(batches(lines), process.stdout, { end: false });
  } catch (error) {
    if (codeOf(error) !== "EPIPE") throw error;
  }
}

function* batches(lines: Iterable<string>): Iterable<string> {
  let batch = "";
  for (const line of lines) {
    batch += `${line}\n`;
    if (batch.length < BATCH_LENGTH) continue;
    yield batch;
    batch = "";
  }
  yield batch;
}
