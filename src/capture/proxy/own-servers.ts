import type { Tape } from "../../engine/tape.ts";
import { isLoopback } from "../../interaction/url.ts";
import { holderOf, lineage, listeners, wasStartedWith } from "./processes.ts";

/** A look costs from a dozen to hundreds of replayed calls, so the next one waits: longest if a stranger has the port. */
const WAIT_MS = { taken: 5000, freeInReplay: 200, freeWhenLive: 0 } as const;

/**
 * `tape`, also letting through calls to the program's servers in runtimes that cannot say that they listen.
 * The marker is in the environment of wrapped processes alone, once there are any. `networkOf` is a process in their
 * network.
 */
export function findingOwnServers(tape: Tape, markerOf: () => string | undefined, networkOf: number): Tape {
  const nextLook = new Map<number, number>();
  const judged = new Set<string>();

  function isOwn(port: number): boolean {
    const marker = markerOf();
    if (marker === undefined) return false;
    const now = process.uptime() * 1000;
    if (now < (nextLook.get(port) ?? 0)) return false;
    const found = listeners(networkOf).filter((socket) => socket.port === port);
    nextLook.set(port, now + WAIT_MS[found.length > 0 ? "taken" : tape.policy.live ? "freeWhenLive" : "freeInReplay"]);
    const fresh = found.filter(({ inode }) => !judged.has(inode));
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
