// Events and requests come from other processes, which may have loaded another version of offtape.
import type { HttpRequest } from "../interaction/types.ts";
import type { DoorEvent } from "./tape.ts";

export const GARBLED =
  "A process sent a message that offtape cannot read. Check that the program and the command use one version of offtape.";

const isText = (value: unknown): boolean => typeof value === "string";

const CHECKS: { readonly [Kind in DoorEvent["kind"]]: (event: DoorEvent & { kind: Kind }) => boolean } = {
  environment: ({ variables }) =>
    !!variables && Object.values(variables).every((text) => text === undefined || isText(text)),
  listening: ({ port }) => Number.isInteger(port),
  lookup: ({ host, addresses }) => Array.isArray(addresses) && [host, ...addresses].every(isText),
  refused: ({ method, url, reason }) => [method, url, reason].every(isText),
  launcher: ({ host }) => isText(host),
  problem: ({ message }) => isText(message),
};

/** Whether `event` is what its type says. One that is not would break the run's end, far from its cause. */
export function isSound(event: DoorEvent): boolean {
  return Object.hasOwn(CHECKS, event?.kind) && CHECKS[event.kind](event as never);
}

export function isSoundRequest({ method, url, headers }: Omit<HttpRequest, "body">): boolean {
  return (
    isText(method) && isText(url) && headers.every((pair) => Array.isArray(pair) && isText(pair[0]) && isText(pair[1]))
  );
}
