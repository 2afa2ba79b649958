import type { Tape } from "../../engine/tape.ts";
import { isLoopback } from "../../interaction/url.ts";
import { holderOf, lineage, listeners, wasStartedWith } from "./processes.ts";

/** A look costs as much as a dozen replayed calls. */
const LOOK_INTERVAL_MS = 200;

/**
 * `tape`, also letting through calls to the program's servers in runtimes that cannot say that they listen.
 * The marker is in the environment of wrapped processes alone, once there are any. `networkOf` is a process in their
 * network.
 */
export function findingOwnServers(tape: Tape, markerOf: () => string | undefined, networkOf: number): Tape {
  const lookedAt = new Map<number, number>();
  const judged = new Set<string>();

  function isOwn(port: number): boolean {
    const marker = markerOf();
    if (marker === undefined) return false;
    const now = process.uptime() * 1000;
    if (now - (lookedAt.get(port) ?? -LOOK_INTERVAL_MS) < LOOK_INTERVAL_MS) return false;
    lookedAt.set(port, now);
    const fresh = listeners(networkOf).filter((socket) => socket.port === port && !judged.has(socket.inode));
    for (const { inode } of fresh) judged.add(inode);
    return fresh.some((socket) => lineage(holderOf(socket)).some((pid) => wasStartedWith(pid, marker)));
  }

  return {
    policy: tape.policy,
    decide: (request) => tape.decide(request),
    settle: (ticket, outcome) => tape.settle(ticket, outcome),
    hear: (ticket, frame) => tape.hear(ticket, frame),
    tell: (event) => tape.tell(event),
    passes(host, port) {
      if (tape.passes(host, port)) return true;
      if (!isLoopback(host) || !isOwn(port)) return false;
      tape.tell({ kind: "listening", port });
      return tape.passes(host, port);
    },
  };
}
