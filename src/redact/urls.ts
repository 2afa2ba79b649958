import type { Interaction } from "../interaction/types.ts";

const URL_START = /https?:(?:\\{0,7}\/){2}/g;

/** The URLs in an interaction's bodies and messages. Their paths are stored as they are, so they deserve a look. */
export function countUrls({ request, outcome }: Interaction): number {
  const bodies =
    outcome.kind === "response"
      ? [request.body, outcome.body, ...(outcome.frames ?? []).map(({ data }) => data)]
      : [request.body];
  let count = 0;
  for (const body of bodies) {
    const text = body.toString("latin1");
    while (URL_START.test(text)) count++;
  }
  return count;
}
