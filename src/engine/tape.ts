import type { Frame, HttpRequest, Outcome, SessionInfo } from "../interaction/types.ts";
import type { HostRule, Upstream } from "../options/options.ts";

/** The facts that a door needs before it has a request. They do not change during a run. */
export interface Policy {
  /** Whether this run may reach the network. */
  readonly live: boolean;
  /** The run only watches calls, so one that a door cannot capture does no harm. */
  readonly keepsNothing?: boolean;
  readonly allowHost: readonly HostRule[];
  readonly upstream: readonly Upstream[];
  /** Recorded answers to the program's own name look-ups. */
  readonly addresses: SessionInfo["addresses"];
  /** Milliseconds to add to `Date` in Node processes. 0 leaves it alone. */
  readonly clockOffsetMs: number;
}

/** Names one exchange in later calls to the tape. */
export type Ticket = number;

/** Play this outcome. A miss and an injected fault are outcomes too, so doors need not know of either. */
export interface Replay {
  readonly kind: "replay";
  /** If it has `frames`, they are those to send at once; `Tape.hear` gives the rest. */
  readonly outcome: Outcome;
  /** Whether to keep to the outcome's times. */
  readonly paced: boolean;
  /** Milliseconds to wait first. */
  readonly delayMs: number;
  readonly ticket: Ticket;
}

/** Send the request to `url`, then give the outcome to `Tape.settle`. */
export interface Forward {
  readonly kind: "forward";
  readonly url: string;
  readonly ticket: Ticket;
}

export type Decision = Replay | Forward;

/** What the recorded server says to one message from the client. */
export interface Reply {
  readonly frames: readonly Frame[];
  /** `done`: nothing recorded is left, so end as the outcome did. `miss`: the message is not the recorded one. */
  readonly state: "open" | "done" | "miss";
}

/** What a door saw that is not an exchange. */
export type DoorEvent =
  /** An attached process's environment, at start or after a change, so that its secrets are known. */
  | { readonly kind: "environment"; readonly variables: Readonly<Record<string, string | undefined>> }
  /** The program started a server on this port. */
  | { readonly kind: "listening"; readonly port: number }
  /** The program looked up a name itself while live. */
  | { readonly kind: "lookup"; readonly host: string; readonly addresses: readonly string[] }
  /** A door refused something that it cannot replay or capture. It counts as a miss. `method` is `CONNECT` if none. */
  | { readonly kind: "refused"; readonly method: string; readonly url: string; readonly reason: string }
  /** A launcher such as `npx` downloaded from this host. */
  | { readonly kind: "launcher"; readonly host: string }
  /** The run cannot be right, because a limit was passed, say. It fails with this message. */
  | { readonly kind: "problem"; readonly message: string };

/**
 * All that a door knows of the engine. Every call is synchronous, never throws, and takes and returns plain data,
 * so that a door on another thread can use a tape too.
 */
export interface Tape {
  readonly policy: Policy;
  /** Whether calls to this address go through unrecorded: an allowed host, or the program's own server. */
  passes(host: string, port: number): boolean;
  decide(request: HttpRequest): Decision;
  /** Gives the outcome of a forwarded request, once. A door settles every open ticket before it closes. */
  settle(ticket: Ticket, outcome: Outcome): void;
  /** Gives a client's message in a replayed conversation. */
  hear(ticket: Ticket, frame: Frame): Reply;
  tell(event: DoorEvent): void;
}
