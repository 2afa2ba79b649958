import { fileURLToPath } from "node:url";
import { captureWithin } from "../capture/in-process.ts";
import { Run } from "../coordinator/run.ts";
import type { Miss, Mode, RecordedCall, Summary } from "../engine/summary.ts";
import { messageOf, OfftapeError } from "../errors.ts";
import type { Interaction } from "../interaction/types.ts";
import { type OptionsWithConfig, resolveSettings } from "../options/resolve.ts";
import { formatSummary } from "../report/summary.ts";
import { painter } from "../report/terminal.ts";
import { openStore } from "../store/open.ts";
import { DEFAULT_SESSION } from "../store/types.ts";
import { CassetteError } from "./cassette-error.ts";
import { type CassetteMode, resolveMode } from "./mode.ts";
import { lendVariables, ownEnvironment } from "./stand-ins.ts";

export interface CassetteOptions extends OptionsWithConfig {
  /** Default `replay`. The variable `OFFTAPE_MODE` overrides it. */
  readonly mode?: CassetteMode;
  /** Which of the file's sessions. Default `"default"`. */
  readonly sessionId?: string;
}

/** The state of an open cassette. Each property is as of the moment that it is read, and holds no secret. */
export interface Cassette {
  /** What is really happening: `once` has become `record` or `replay`. */
  readonly mode: Mode;
  /** Those that are being replayed, then those made live. */
  readonly interactions: readonly Interaction[];
  readonly misses: readonly Miss[];
  readonly unused: readonly RecordedCall[];
}

type Callback<T> = (tape: Cassette) => T | Promise<T>;
type Result<T> = { readonly value: T } | { readonly error: unknown };

/**
 * Runs `callback` with the HTTP calls of this process, and of the children that it starts, replayed from the file or
 * recorded to it. Rejects with a `CassetteError` after a miss or an unused recording, even if the callback passed.
 */
export function withCassette<T>(path: string | URL, callback: Callback<T>): Promise<T>;
export function withCassette<T>(path: string | URL, options: CassetteOptions, callback: Callback<T>): Promise<T>;
export async function withCassette<T>(
  where: string | URL,
  ...rest: [Callback<T>] | [CassetteOptions, Callback<T>]
): Promise<T> {
  const [{ mode: wanted, sessionId = DEFAULT_SESSION, ...options } = {}, callback] =
    rest.length === 1 ? [{}, rest[0]] : rest;
  if (!where || typeof callback !== "function") {
    throw new OfftapeError(
      "ERR_OFFTAPE_USAGE",
      "Call withCassette(path, callback) or withCassette(path, options, callback).",
    );
  }
  if (options.isolate) {
    throw new OfftapeError(
      "ERR_OFFTAPE_ISOLATE",
      "A running process cannot be isolated. Use `offtape replay --isolate`.",
    );
  }
  const path = typeof where === "string" ? where : fileURLToPath(where.href);
  const mode = resolveMode(path, wanted);
  const settings = resolveSettings(options);
  const store = mode === "live" ? undefined : openStore({ path, readOnly: mode === "replay" || mode === "drift" });
  try {
    const bail = new AbortController();
    const onMiss = settings.bail ? (): void => bail.abort() : undefined;
    const recordHint = "run the test with OFFTAPE_MODE=record";
    const run = new Run({ mode, store, sessionId, settings, recordHint, onMiss }, ownEnvironment());
    const result = await play(run, callback, bail.signal);
    const summary = await run.end("error" in result ? "failed" : "completed");
    return settle(path, run, summary, result);
  } finally {
    store?.close();
  }
}

async function play<T>(run: Run, callback: Callback<T>, bail: AbortSignal): Promise<Result<T>> {
  const giveBack = lendVariables(run.standIns);
  const bailed = new Promise<never>((resolve) => bail.addEventListener("abort", () => resolve(undefined as never)));
  try {
    return {
      value: await captureWithin(run.engine, run.standIns, () => Promise.race([callback(viewOf(run)), bailed])),
    };
  } catch (error) {
    return { error };
  } finally {
    // The callback may have loaded keys into the environment.
    run.redactor.learnEnvironment(ownEnvironment());
    giveBack();
  }
}

function settle<T>(path: string, { engine }: Run, summary: Summary, result: Result<T>): T {
  if (!summary.passed) {
    if (!("error" in result)) throw new CassetteError(`${path}:`, summary);
    // After a miss, the callback's error is most likely its consequence. Otherwise it is the news.
    const lead = summary.misses.length > 0 ? "" : `${engine.mask(messageOf(result.error))}\n`;
    throw new CassetteError(`${lead}${path}:`, summary, { cause: result.error });
  }
  if (summary.savedTo || summary.drift.length > 0 || (summary.consumedCount > 0 && summary.notices.length > 0)) {
    process.stderr.write(`${formatSummary(summary, painter(process.stderr))}\n`);
  }
  if ("error" in result) throw result.error;
  return result.value;
}

function viewOf({ plan, engine, redactor, replayed }: Run): Cassette {
  return {
    mode: plan.mode,
    get interactions() {
      const live = redactor.redact(engine.capture.interactions(), replayed.info.salt).interactions;
      return [...replayed.interactions(), ...live];
    },
    get misses() {
      return engine.replayer.misses.list();
    },
    get unused() {
      return engine.replayer.unused();
    },
  };
}
