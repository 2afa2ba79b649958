import { performance } from "node:perf_hooks";
import { Engine } from "../engine/engine.ts";
import { MODES } from "../engine/modes.ts";
import type { Summary } from "../engine/summary.ts";
import { recordingOf } from "../interaction/recording.ts";
import type { Recording } from "../interaction/types.ts";
import { createRedactor } from "../redact/redactor.ts";
import { standInsFor } from "../redact/stand-ins.ts";
import type { Redactor } from "../redact/types.ts";
import { requireRecording } from "../store/open.ts";
import type { Claim } from "../store/types.ts";
import { conclude } from "./conclude.ts";
import type { RunPlan } from "./types.ts";

const NOTHING: Recording = recordingOf({
  id: "",
  status: "completed",
  salt: "",
  secretVariables: {},
  addresses: {},
  interactions: [],
});

/** One recording or replay, from opening its store to its summary. Doors are the caller's business. */
export class Run {
  readonly plan: RunPlan;
  readonly engine: Engine;
  readonly redactor: Redactor;
  /** What the store held when the run began. */
  readonly earlier?: Recording;
  /** The earlier recording in the modes that replay it, and otherwise an empty one. */
  readonly replayed: Recording;
  readonly claim?: Claim;
  /** Values for the secret variables that the recording needs and this environment lacks. */
  readonly standIns: Readonly<Record<string, string>>;
  readonly startedAt: number = Math.round(performance.timeOrigin + performance.now());

  /** Throws before anything has run if the store cannot serve this mode. */
  constructor(plan: RunPlan, environment: NodeJS.ProcessEnv = process.env) {
    const { mode, store, sessionId, settings } = plan;
    const { replays, live, ending, needsRecording } = MODES[mode];
    this.plan = plan;
    this.claim = ending === "save" ? store?.claim(sessionId) : undefined;
    try {
      this.earlier = store && (needsRecording ? requireRecording(store, sessionId) : store.read(sessionId));
    } catch (error) {
      this.claim?.release();
      throw error;
    }
    this.replayed = (replays && this.earlier) || NOTHING;
    const { recordedAt, secretVariables } = this.replayed.info;
    const started = performance.now();
    this.redactor = createRedactor(settings);
    this.redactor.learnEnvironment(environment);
    this.standIns = live ? {} : standInsFor(secretVariables, environment, settings);
    this.engine = new Engine({
      ...plan,
      recording: this.replayed,
      redactor: this.redactor,
      clockOffsetMs: !live && settings.clock === "recorded" && recordedAt ? Date.parse(recordedAt) - this.startedAt : 0,
      elapsed: () => performance.now() - started,
    });
  }

  /** Call it once, after the doors have closed. */
  async end(status: "completed" | "failed"): Promise<Summary> {
    try {
      return await conclude(this, status);
    } finally {
      this.claim?.release();
    }
  }
}
