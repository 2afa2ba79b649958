import { counted } from "./terminal.ts";

const DAY_MS = 864e5;

/** Words to follow a recording's name, if it is too old at `now`. An undated recording has no age. */
export function overAge(recordedAt: string | undefined, maxAge: number | undefined, now: number): string | undefined {
  if (maxAge === undefined || !recordedAt) return undefined;
  const age = now - Date.parse(recordedAt);
  if (age <= maxAge) return undefined;
  const ago = age < DAY_MS ? "" : ` (${counted(Math.floor(age / DAY_MS), "day")} ago)`;
  return `was recorded on ${recordedAt}${ago}, which is past --max-age`;
}
