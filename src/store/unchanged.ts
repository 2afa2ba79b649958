import type { Interaction, Recording, Session } from "../interaction/types.ts";
import { isSameOutcome, requestKey, wordsSentIn } from "./sameness.ts";

interface Paired {
  readonly fresh: Interaction;
  /** Of the same request in the earlier recording, if it was there. */
  readonly position?: number;
}

/** `session`, with whatever differs from `earlier` only by accident left as it was, so that a diff shows real changes. */
export function keepUnchanged(earlier: Recording, session: Session): Session {
  const old = [...earlier.interactions()];
  const pairs = pairUp(old, session.interactions);
  const echoed = wordsSentIn(pairs.flatMap(({ fresh, position }) => (position === undefined ? fresh.request : [])));
  const interactions = parallelGroups(old, pairs)
    .flatMap(inEarlierOrder)
    .map(({ fresh, position }) => {
      const before = position === undefined ? undefined : old[position];
      return before && isSameOutcome(before.outcome, fresh.outcome, echoed) ? before : fresh;
    });
  const known = new Map(Object.entries(earlier.info.addresses));
  const addresses = Object.entries(session.addresses).map(([host, found]) => {
    const before = known.get(host);
    // A look-up that has begun or ceased to fail is a real change.
    return [host, before?.length && found.length ? before : found];
  });
  return { ...session, addresses: Object.fromEntries(addresses), interactions };
}

/** Pairs the nth of some equal requests with the nth before, since their order decides which answer each gets. */
function pairUp(old: readonly Interaction[], interactions: readonly Interaction[]): Paired[] {
  const waiting = new Map<string, number[]>();
  for (let position = old.length - 1; position >= 0; position--) {
    const key = requestKey(old[position] as Interaction);
    const positions = waiting.get(key);
    if (positions) positions.push(position);
    else waiting.set(key, [position]);
  }
  return interactions.map((fresh) => ({ fresh, position: waiting.get(requestKey(fresh))?.pop() }));
}

/** Runs of requests whose order is chance, because they were in flight together in one recording or the other. */
function parallelGroups(old: readonly Interaction[], pairs: readonly Paired[]): Paired[][] {
  const oldBursts = burstsOf(old);
  const bursts = burstsOf(pairs.map(({ fresh }) => fresh));
  const groups: Paired[][] = [];
  let lastOldBurst: number | undefined;
  for (const [at, pair] of pairs.entries()) {
    const oldBurst = oldBursts[pair.position ?? -1];
    const isParallel = bursts[at] === bursts[at - 1] || (oldBurst !== undefined && oldBurst === lastOldBurst);
    if (isParallel) groups.at(-1)?.push(pair);
    else groups.push([pair]);
    lastOldBurst = oldBurst;
  }
  return groups;
}

/** Numbers the interactions, alike while each starts before all earlier ones have been answered. */
function burstsOf(interactions: readonly Interaction[]): number[] {
  let burst = 0;
  let busyUntil = -1;
  return interactions.map(({ startMs, outcome }) => {
    if (startMs > busyUntil) burst++;
    busyUntil = Math.max(busyUntil, startMs + (outcome.kind === "unanswered" ? 0 : outcome.atMs));
    return burst;
  });
}

/** A new request stays behind all that came before it, and so behind its equals. */
function inEarlierOrder(group: readonly Paired[]): Paired[] {
  let highest = -1;
  const ranked = group.map((pair) => {
    highest = Math.max(highest, pair.position ?? -1);
    return { pair, rank: pair.position ?? highest };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ pair }) => pair);
}
