import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { codeOf, messageOf, OfftapeError } from "../errors.ts";
import { type Lock, takeLock } from "./lock.ts";

/** Long enough for another process to save the largest session. */
const SAVE_PATIENCE_MS = 120_000;
const BATCH_CHARACTERS = 2 ** 16;

/** Takes a lock on the file that `path` leads to, having checked that it can be written. */
export function lockForWriting(path: string, name: string, patienceMs: number): Lock {
  const lock = writing(path, () => {
    if (existsSync(path)) accessSync(path, constants.W_OK);
    return takeLock(targetOf(path), name, patienceMs);
  });
  if (typeof lock !== "number") return lock;
  const holder = lock === process.pid ? "This process" : `Process ${lock}`;
  const message = `${path}: ${holder} is already writing ${name}. Wait for it to end, or record to another file.`;
  throw new OfftapeError("ERR_OFFTAPE_BUSY", message);
}

/**
 * Has `fill` write a new file, and renames that over `path`. So a crash leaves the old file or the new one, readers keep
 * the one that they opened, and nothing of the old content remains. Writers of one file take turns.
 */
export function replaceFile(path: string, fill: (draft: string) => void): void {
  const { scratchPath: draft, release } = lockForWriting(path, "the file", SAVE_PATIENCE_MS);
  try {
    writing(path, () => {
      const earlier = statSync(path, { throwIfNoEntry: false });
      if (earlier) chmodSync(draft, earlier.mode);
      fill(draft);
      withDescriptor(draft, fsyncSync);
      renameSync(draft, targetOf(path));
    });
  } finally {
    release();
  }
}

/** Fills a file without ever holding all of its text. */
export function writePieces(draft: string, pieces: Iterable<string>): void {
  withDescriptor(draft, (descriptor) => {
    let batch = "";
    for (const piece of pieces) {
      batch += piece;
      if (batch.length < BATCH_CHARACTERS) continue;
      writeFileSync(descriptor, batch);
      batch = "";
    }
    writeFileSync(descriptor, batch);
  });
}

function withDescriptor(path: string, use: (descriptor: number) => void): void {
  const descriptor = openSync(path, "r+");
  try {
    use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** The file behind any symbolic links, which need not exist yet. */
function targetOf(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    if (!lstatSync(path, { throwIfNoEntry: false })) return resolve(path);
    return targetOf(resolve(realpathSync(dirname(path)), readlinkSync(path)));
  }
}

function writing<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof OfftapeError) throw error;
    // The system's message ends with the name of the draft, which would only mislead.
    const cause = messageOf(error).replace(/, \w+( '.*)?$/s, "");
    const message = `${path}: cannot write it (${cause}). Nothing was changed. Check the path, its permissions and the free space.`;
    throw new OfftapeError("ERR_OFFTAPE_WRITE", message, { cause: error });
  }
}
