import type { DriftFinding } from "../drift/drift.ts";

export interface FieldDifference {
  /** As `--ignore` spells it: `body.amount`. */
  readonly field: string;
  /** Absent when that side has no such field. */
  readonly recorded?: string;
  readonly live?: string;
}

/** A recorded request, by its number in `offtape show`. */
export interface RecordedCall {
  readonly number: number;
  readonly method: string;
  readonly url: string;
  readonly caseId?: string;
  /** For a conversation that was replayed only in part: the recorded messages that the client never sent. */
  readonly unsentMessages?: number;
}

/** A request that had no recording. Its secrets are masked. */
export interface Miss {
  readonly method: string;
  readonly url: string;
  readonly cause: "no-such-request" | "used-up" | "refused";
  /** The cause in words. */
  readonly reason: string;
  /** How often this same miss happened. */
  readonly count: number;
  readonly caseId?: string;
  readonly nearest?: RecordedCall;
  readonly differences: readonly FieldDifference[];
  /** The flags or commands that would mend it, the likeliest first. */
  readonly fixes: readonly string[];
}

export type Mode = "replay" | "record" | "append" | "drift" | "live";

export interface Summary {
  readonly mode: Mode;
  /** False after a miss, an unused recording, drift or a problem. */
  readonly passed: boolean;
  /** The interactions in the recording that was replayed, compared or made. */
  readonly interactionCount: number;
  readonly consumedCount: number;
  readonly unusedCount: number;
  readonly redactedCount: number;
  /** URLs left in stored bodies. */
  readonly urlCount: number;
  readonly misses: readonly Miss[];
  readonly unused: readonly RecordedCall[];
  readonly drift: readonly DriftFinding[];
  /** Other reasons why the run failed. */
  readonly problems: readonly string[];
  readonly notices: readonly string[];
  /** The file that a recording was written to. */
  readonly savedTo?: string;
}
