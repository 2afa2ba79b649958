import type { Interaction, Recording, Session } from "./types.ts";

export function recordingOf({ interactions, ...info }: Session): Recording {
  return {
    info,
    count: interactions.length,
    at: (position) => interactions[position] as Interaction,
    calls: () => interactions,
    interactions: () => interactions,
  };
}

export function sessionOf(recording: Recording): Session {
  return { ...recording.info, interactions: [...recording.interactions()] };
}
