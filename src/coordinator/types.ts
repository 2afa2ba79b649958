import type { Miss, Mode, Summary } from "../engine/summary.ts";
import type { HttpRequest } from "../interaction/types.ts";
import type { Settings } from "../options/options.ts";
import type { SessionStore } from "../store/types.ts";

export interface RunPlan {
  readonly mode: Mode;
  /** Absent only in `live` mode, which watches calls and keeps none. The caller closes it. */
  readonly store?: SessionStore;
  readonly sessionId: string;
  readonly settings: Settings;
  /** How this caller records again, for the advice after a miss: `offtape record s.db -- node a.js`. */
  readonly recordHint: string;
  /**
   * Present when only some of a suite's cases run. Only their recordings can be unused, and recording keeps the
   * interactions of all other cases.
   */
  readonly onlyCases?: readonly string[];
  /** Sees each request as the program made it, secrets included. */
  readonly onRequest?: (request: HttpRequest) => void;
  readonly onMiss?: () => void;
}

/** One recording or replay, with its doors open to child processes. */
export interface Coordinator {
  /** Variables to add to a child's environment. */
  readonly childEnvironment: Readonly<Record<string, string>>;
  /** The command line to spawn for `command`: the same one, unless the run is isolated. */
  launch(command: readonly string[]): readonly string[];
  /** Tags later calls with this case. */
  setCase(caseId: string | undefined): void;
  /** Lets calls to a port on loopback through: a server that the program under test listens on. */
  own(port: number): void;
  /** The misses so far; each has the case that caused it. */
  misses(): readonly Miss[];
  /** `text` without any secret learned so far. */
  mask(text: string): string;
  /** Closes the doors, saves what was recorded and reports. Later calls give the same summary. */
  finish(status: "completed" | "failed"): Promise<Summary>;
  /** Closes the doors and saves nothing: for a program that could not be started. */
  abandon(): Promise<void>;
}
