import { openDoors } from "../capture/doors.ts";
import type { Summary } from "../engine/summary.ts";
import { Run } from "./run.ts";
import type { Coordinator, RunPlan } from "./types.ts";

/** Opens the store and the doors. Nothing has run yet if this throws. */
export async function startCoordinator(plan: RunPlan): Promise<Coordinator> {
  const run = new Run(plan);
  const { engine } = run;
  const doors = await openDoors(engine, { isolate: plan.settings.isolate }).catch((error: unknown) => {
    run.claim?.release();
    throw error;
  });
  let summary: Promise<Summary> | undefined;
  return {
    childEnvironment: { ...run.standIns, ...doors.childEnvironment },
    launch: (command) => doors.launch(command),
    setCase(caseId) {
      engine.caseId = caseId;
    },
    own: (port) => engine.tell({ kind: "listening", port }),
    misses: () => engine.replayer.misses.list(),
    mask: (text) => engine.mask(text),
    finish: (status) => (summary ??= doors.close().then(() => run.end(status))),
    abandon: () => doors.close().finally(() => run.claim?.release()),
  };
}
