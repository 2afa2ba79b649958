import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "../errors.ts";

/** An entry's name: what is locked, the owner's process id and start time, and a random part. */
const ENTRY = /^(\w+)-(\d+)-(\d*)-\w+$/;
const LONGEST_PAUSE_MS = 20;

export interface Lock {
  /** An empty file that the holder may fill and move away. If it stays, it is removed with the lock. */
  readonly scratchPath: string;
  release(): void;
}

/**
 * Takes the lock called `name` on the file `target`, or gives the id of the process that holds it.
 *
 * Node has no file locks. So each contender puts an entry of its own in a hidden folder beside the file, and wins if it
 * then sees no living rival. No entry is ever reused, so anyone may sweep those of dead processes without a race.
 */
export function takeLock(target: string, name: string, patienceMs: number): Lock | number {
  const folder = join(dirname(target), `.${basename(target)}.lock`);
  const key = createHash("sha256").update(name).digest("hex").slice(0, 16);
  const own = `${key}-${process.pid}-${startOf(process.pid) ?? ""}-${randomBytes(6).toString("hex")}`;
  const scratchPath = join(folder, own);
  const release = (): void => {
    rmSync(scratchPath, { force: true });
    try {
      rmdirSync(folder);
    } catch {
      // Another writer still has an entry there, and will remove the folder.
    }
  };

  // Counted, not read from a clock, which a test may have frozen.
  for (let waitedMs = 0; ; waitedMs += pause()) {
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(scratchPath, "");
    } catch (error) {
      // The last holder removed the folder between the two calls.
      if (codeOf(error) === "ENOENT" && waitedMs < patienceMs) continue;
      release();
      throw error;
    }
    const rival = livingEntries(folder).find((entry) => entry.key === key && entry.name !== own);
    if (!rival) return { scratchPath, release };
    // Two that came at the same moment both step back, and one returns first.
    release();
    if (waitedMs >= patienceMs) return rival.pid;
  }
}

/** Removes the others on the way. */
function livingEntries(folder: string): { name: string; key: string; pid: number }[] {
  return readdirSync(folder).flatMap((name) => {
    const [, key, pid, start] = ENTRY.exec(name) ?? [];
    if (key === undefined) return [];
    if (start ? startOf(Number(pid)) === start : exists(Number(pid))) return { name, key, pid: Number(pid) };
    rmSync(join(folder, name), { force: true });
    return [];
  });
}

/** When a running process began, on Linux. An id alone will not do there: every run of a container has the same ones. */
function startOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

function pause(): number {
  const ms = 1 + ((randomBytes(1)[0] as number) % LONGEST_PAUSE_MS);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  return ms;
}
