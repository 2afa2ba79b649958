import { accessSync, type BigIntStats, constants, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { messageOf, OfftapeError } from "../errors.ts";
import { recordingOf } from "../interaction/recording.ts";
import type { Recording } from "../interaction/types.ts";
import { badFile } from "./refusals.ts";
import { lockForWriting, replaceFile } from "./replace.ts";
import type { Claim, SessionStore, StoreFile, StoreFormat, StoreOptions } from "./types.ts";

/** Only enough to settle who came first. */
const CLAIM_PATIENCE_MS = 100;

/** A store whose file is never changed in place: each write makes a whole new one. */
export class FileStore implements SessionStore {
  readonly path: string;
  readonly #format: StoreFormat;
  readonly #readOnly: boolean;
  /** Fixed now, since the program under test may change the working folder. */
  readonly #absolutePath: string;
  /** Every version of the file that was read stays open, for the recordings handed out from it. */
  readonly #versions = new Map<string, StoreFile>();
  readonly #claims = new Set<Claim>();

  constructor(format: StoreFormat, { path, readOnly = false }: StoreOptions) {
    if (typeof path !== "string" || path === "") {
      throw new OfftapeError("ERR_OFFTAPE_USAGE", 'A store needs a path, as in { path: "api.session.db" }.');
    }
    this.path = path;
    this.#format = format;
    this.#readOnly = readOnly;
    this.#absolutePath = resolve(path);
  }

  sessionIds(): string[] {
    return [...this.#recordings().keys()];
  }

  read(sessionId: string): Recording | undefined {
    return this.#recordings().get(sessionId);
  }

  claim(sessionId: string): Claim {
    if (this.#readOnly) {
      throw new OfftapeError("ERR_OFFTAPE_USAGE", `${this.path}: the store is read-only. Open it without readOnly.`);
    }
    // Refuses a file that is not ours to replace now, and not after the run.
    this.#recordings();
    const lock = lockForWriting(this.#location, `session "${sessionId}"`, CLAIM_PATIENCE_MS);
    const claim: Claim = {
      write: (session) => {
        if (!this.#claims.has(claim)) {
          throw new OfftapeError("ERR_OFFTAPE_USAGE", `${this.path}: the claim was released. Claim the session again.`);
        }
        const recording = recordingOf({ ...session, id: sessionId });
        this.#write(() => [...new Map(this.#recordings()).set(sessionId, recording).values()]);
      },
      release: () => {
        if (this.#claims.delete(claim)) lock.release();
      },
    };
    this.#claims.add(claim);
    return claim;
  }

  /** Makes these the file's only sessions, in one step. */
  replaceAll(recordings: readonly Recording[]): void {
    const claims: Claim[] = [];
    try {
      for (const id of new Set([...this.sessionIds(), ...recordings.map(({ info }) => info.id)])) {
        claims.push(this.claim(id));
      }
      this.#write(() => recordings);
    } finally {
      for (const claim of claims) claim.release();
    }
  }

  sibling(name: string): SessionStore {
    return new FileStore(this.#format, { path: join(dirname(this.#location), name) });
  }

  close(): void {
    for (const claim of this.#claims) claim.release();
    this.#closeVersions();
  }

  /** The path as it was given, which messages show, for as long as it still leads to the file. */
  get #location(): string {
    return resolve(this.path) === this.#absolutePath ? this.path : this.#absolutePath;
  }

  /** `contents` is asked once it is this writer's turn, so it sees what others have saved meanwhile. */
  #write(contents: () => readonly Recording[]): void {
    replaceFile(this.#location, (draft) => {
      const recordings = contents().toSorted((a, b) => (a.info.id < b.info.id ? -1 : 1));
      this.#format.write(draft, recordings, this.path, this.#file());
      // Windows cannot replace a file that is open.
      if (process.platform === "win32") this.#closeVersions();
    });
  }

  #recordings(): ReadonlyMap<string, Recording> {
    return this.#file()?.recordings ?? new Map();
  }

  #file(): StoreFile | undefined {
    const stats = statOf(this.#location);
    // An empty file, such as `mktemp` makes, holds nothing that a writer could lose.
    if (!stats || (stats.size === 0n && !this.#readOnly)) return undefined;
    const version = `${stats.ino} ${stats.size} ${stats.mtimeNs}`;
    const file = this.#versions.get(version) ?? this.#format.open(this.#location);
    this.#versions.set(version, file);
    return file;
  }

  #closeVersions(): void {
    for (const file of this.#versions.values()) file.close();
    this.#versions.clear();
  }
}

/** `undefined` when there is no such file. */
function statOf(path: string): BigIntStats | undefined {
  let stats: BigIntStats | undefined;
  try {
    stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (stats) accessSync(path, constants.R_OK);
  } catch (error) {
    throw badFile(path, `cannot read it (${messageOf(error)}). Check the path and its permissions.`);
  }
  if (!stats || stats.isFile()) return stats;
  throw badFile(path, `it is ${stats.isDirectory() ? "a folder" : "a device or a pipe"}. Give the path of a file.`);
}
