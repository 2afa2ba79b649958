import type { Mode } from "./summary.ts";

export interface ModeRules {
  /** Answers from the recording where it can. */
  readonly replays: boolean;
  /** Sends to the network what it does not replay. */
  readonly live: boolean;
  /** What becomes of the live calls when the run ends. */
  readonly ending: "discard" | "save" | "compare";
  readonly needsRecording: boolean;
}

export const MODES: Readonly<Record<Mode, ModeRules>> = {
  replay: { replays: true, live: false, ending: "discard", needsRecording: true },
  record: { replays: false, live: true, ending: "save", needsRecording: false },
  append: { replays: true, live: true, ending: "save", needsRecording: false },
  drift: { replays: false, live: true, ending: "compare", needsRecording: true },
  live: { replays: false, live: true, ending: "discard", needsRecording: false },
};
