import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, OfftapeError } from "../../errors.ts";

/** macOS allows 104 bytes for a socket's path, and Linux 108. Node silently cuts a longer one. */
const LONGEST_FOLDER = 75;

export interface PrivatePath {
  readonly path: string;
  remove(): void;
}

const folders = new Set<string>();

function remove(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  folders.delete(folder);
  if (folders.size === 0) process.off("exit", removeAll);
}

function removeAll(): void {
  for (const folder of folders) remove(folder);
}

/** A name for a local socket that only this user can reach. */
export function privatePath(): PrivatePath {
  // By default, only its creator's account and administrators can write to a named pipe.
  if (process.platform === "win32") return { path: `\\\\.\\pipe\\offtape-${crypto.randomUUID()}`, remove() {} };
  const folder = privateFolder();
  return { ...folder, path: join(folder.path, "door") };
}

/** A new folder that only this user can enter. */
export function privateFolder(): PrivatePath {
  let failure: unknown;
  for (const parent of [resolve(tmpdir()), "/tmp"].filter((folder) => Buffer.byteLength(folder) <= LONGEST_FOLDER)) {
    try {
      // It is made with mode 0700.
      const folder = mkdtempSync(join(parent, "offtape-"));
      if (folders.size === 0) process.on("exit", removeAll);
      folders.add(folder);
      return { path: folder, remove: () => remove(folder) };
    } catch (error) {
      failure = error;
    }
  }
  throw unwritable("make a private socket", failure);
}

export function appendToPrivateFile(path: string, content: string | Buffer): void {
  try {
    appendFileSync(path, content);
  } catch (error) {
    throw unwritable(`write ${path}`, error);
  }
}

function unwritable(action: string, cause: unknown): OfftapeError {
  const advice = "Set TMPDIR to a folder that you can write to, on a disk with free space.";
  return new OfftapeError("ERR_OFFTAPE_WRITE", `Cannot ${action}: ${messageOf(cause)}. ${advice}`, { cause });
}
