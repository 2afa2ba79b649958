import * as v from "valibot";
import type { Summary } from "../engine/summary.ts";
import { OfftapeError } from "../errors.ts";
import { validate } from "../input/validate.ts";
import { type OptionsWithConfig, resolveSettings } from "../options/resolve.ts";
import { DEFAULT_SESSION, type SessionStore } from "../store/types.ts";

/** Either id is `"default"` unless given. */
export type ExternalCoordinatorOptions = OptionsWithConfig & { readonly store: SessionStore } & (
    | { readonly mode: "record"; readonly sessionId?: string }
    | { readonly mode: "replay" | "drift"; readonly sourceSessionId?: string }
  );

export interface ExternalCoordinator {
  /** Add these to the environment of each child process whose calls are to be recorded or replayed. */
  readonly childEnvironment: Readonly<Record<string, string>>;
  /**
   * Ends the run, saves a recording and reports. It does not throw for misses: read `passed`.
   * Later calls give the same summary. Close the store afterwards.
   */
  finish(status: "completed" | "failed"): Promise<Summary>;
}

const planSchema = v.looseObject({
  mode: v.picklist(["record", "replay", "drift"]),
  store: v.custom<SessionStore>(
    (store) => typeof (store as SessionStore)?.claim === "function",
    "expected a session store",
  ),
  sessionId: v.optional(v.string()),
  sourceSessionId: v.optional(v.string()),
});

const SOURCE = { name: "The call to startExternalCoordinator", code: "ERR_OFFTAPE_USAGE" } as const;

/** Records or replays for child processes that the caller starts. */
export async function startExternalCoordinator(options: ExternalCoordinatorOptions): Promise<ExternalCoordinator> {
  const { mode, store, sessionId, sourceSessionId, ...rest } = validate(planSchema, options, SOURCE);
  const settings = resolveSettings(rest);
  if (settings.isolate) {
    throw new OfftapeError(
      "ERR_OFFTAPE_ISOLATE",
      "isolate needs offtape to start the program. Use `offtape replay --isolate`.",
    );
  }
  const { startCoordinator } = await import("./coordinator.ts");
  const { childEnvironment, finish } = await startCoordinator({
    mode,
    store,
    sessionId: sourceSessionId ?? sessionId ?? DEFAULT_SESSION,
    settings,
    recordHint: 'start the coordinator with mode: "record"',
  });
  return {
    childEnvironment,
    finish: async (status) =>
      finish(validate(v.picklist(["completed", "failed"]), status, { ...SOURCE, name: "The status given to finish" })),
  };
}
