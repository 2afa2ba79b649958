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
  close(): void;
}
