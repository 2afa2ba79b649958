import type { Tape } from "../../engine/tape.ts";
import type { HttpRequest, NetworkError } from "../../interaction/types.ts";
import type { Answer } from "../fetch/answer.ts";
import type { Destination } from "../server/types.ts";

export type Variables = Readonly<Record<string, string | undefined>>;

/** One direction of a connection. */
export interface Wire {
  /** `more` is called once the receiver wants the next chunk. */
  data(chunk: Buffer, more: () => void): void;
  end(): void;
}

/** The direction from a door to a client. */
export interface ClientWire extends Wire {
  fail(error: NetworkError): void;
  /** The tape has closed, and the connection with it. */
  close(): void;
  /** Runs the client's own `checkServerIdentity` on the real server's certificate, given as DER. */
  checkIdentity(host: string, certificate: Buffer): NetworkError | undefined;
}

/** The direction from a client to a door. */
export interface DoorWire extends Wire {
  /** Whether this connection keeps the process alive. */
  hold(isHeld: boolean): void;
  /** Follows `end`, once the client has stopped listening too. */
  release(): void;
}

/** How a child process or a worker finds a socket door. */
export interface DoorAddress {
  readonly socket: string;
  readonly clockOffsetMs: number;
  /** The loopback port of the same run's proxy door. */
  readonly proxyPort?: number;
  /** The run's other variables, each with the value that it replaced, or null. */
  readonly replaced: Readonly<Record<string, string | null>>;
}

/** What a child needs in order to join a run. */
export interface Invitation {
  readonly door: DoorAddress;
  /** These replace the child's own. */
  readonly variables: Variables;
  /** These are set only where the child has none. */
  readonly defaults?: Variables;
}

/** Node's own form of a synchronous spawn: plain data in, plain data out. */
export type SyncSpawn = (options: { envPairs: string[] }) => unknown;

/** Doors that stay open while this thread waits for `spawnSync`. */
export interface Detour {
  readonly invitation: Invitation;
  readonly spawnSync: SyncSpawn;
}

/** A tape as the patches see it, whether it lives on this thread or in another process. */
export interface Link extends Pick<Tape, "policy" | "passes" | "tell"> {
  readonly clockOffsetMs: number;
  readonly proxyPort?: number | undefined;
  connect(destination: Destination, client: ClientWire): DoorWire;
  /** The fetch door's question. With no answer, the request must follow through `connect`. */
  offer(request: HttpRequest): Answer | undefined;
  invite(): Invitation;
  /** Present when the tape lives on this thread, which a synchronous spawn would block. */
  readonly spawnSync?: SyncSpawn | undefined;
}
