import { OfftapeError } from "../errors.ts";
import type { Outcome } from "./types.ts";

export const MAX_BODY_BYTES: number = 256 * 2 ** 20;
export const MAX_SESSION_BYTES: number = 2 * 2 ** 30;

export function bodyTooLarge(): OfftapeError {
  return new OfftapeError(
    "ERR_OFFTAPE_LIMIT",
    `a body is larger than ${MAX_BODY_BYTES / 2 ** 20} MiB once decoded, the most that a recording holds`,
  );
}

/** The bytes of an outcome that count towards a session's limit. */
export function sizeOf(outcome: Outcome): number {
  const bodySize = outcome.kind === "response" ? outcome.body.length : 0;
  return (outcome.frames ?? []).reduce((sum, { data }) => sum + data.length, bodySize);
}
