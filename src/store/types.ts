import type { Recording, Session } from "../interaction/types.ts";

export const DEFAULT_SESSION = "default";

export interface StoreOptions {
  readonly path: string;
  /** Never creates, changes or locks the file. Default `false`. */
  readonly readOnly?: boolean;
}

/** The sole right to write one session. It ends with `release`, or with the process. */
export interface Claim {
  /** Replaces the session, atomically. */
  write(session: Session): void;
  release(): void;
}

/** A file of sessions. Creating a store does not create its file. */
export interface SessionStore {
  readonly path: string;
  /** Empty when there is no file. */
  sessionIds(): string[];
  /** `undefined` when there is no such file or session. Throws for a damaged, newer or foreign file. */
  read(sessionId: string): Recording | undefined;
  /** Throws when another writer holds the session, or the file cannot be written or is not ours to replace. */
  claim(sessionId: string): Claim;
  /** A store of the same kind in the same folder. */
  sibling(name: string): SessionStore;
  /** Releases its claims. Recordings read from it can no longer be used. */
  close(): void;
}

/** One version of a store's file, open for reading. It does not change when the file is replaced. */
export interface StoreFile {
  /** By session id. */
  readonly recordings: ReadonlyMap<string, Recording>;
  /** A cassette's `$schema`, which its next version keeps. */
  readonly schema?: string;
  close(): void;
}

/** How sessions are laid out in a file. Locking and replacing the file are the same for every format. */
export interface StoreFormat {
  /** Throws when the file is damaged, newer or foreign. */
  open(path: string): StoreFile;
  /** Fills the empty file `draft`, which is going to become `path` in place of `previous`. */
  write(draft: string, recordings: readonly Recording[], path: string, previous?: StoreFile): void;
}
