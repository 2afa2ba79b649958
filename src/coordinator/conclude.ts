import { MODES, type ModeRules } from "../engine/modes.ts";
import type { Summary } from "../engine/summary.ts";
import type { Recording } from "../interaction/types.ts";
import { overAge } from "../report/age.ts";
import type { Run } from "./run.ts";

type Status = "completed" | "failed";

/** The part of a summary that depends on the mode. */
export type Ending = Partial<Omit<Summary, "mode" | "passed" | "misses">>;

/** Saves or compares what a run captured, and sums it up. */
export async function conclude(run: Run, status: Status): Promise<Summary> {
  const { engine, plan } = run;
  const { mode, settings } = plan;
  if (engine.capture.isOverLimit)
    engine.problems.add("The session passed the limit of 2 GiB. Split the run into smaller ones.");
  const misses = engine.replayer.misses.list();
  const isSound = misses.length === 0 && engine.problems.size === 0 && engine.failure === undefined;
  const ending = await ENDINGS[MODES[mode].ending](run, isSound ? status : "failed");
  if (engine.failure !== undefined) throw engine.failure;

  const { unused = [], drift = [] } = ending;
  const problems = [...engine.problems, ...(ending.problems ?? []), ...ageProblems(run)].map((text) =>
    engine.mask(text),
  );
  const mayLeaveUnused = settings.allowUnused || settings.fault.length > 0;
  const launchers = [...engine.launcherHosts].join(", ");
  return {
    mode,
    interactionCount: 0,
    consumedCount: 0,
    redactedCount: 0,
    urlCount: 0,
    ...ending,
    passed:
      misses.length + problems.length === 0 &&
      (unused.length === 0 || mayLeaveUnused) &&
      drift.every(({ severity }) => severity === "note"),
    unusedCount: unused.length,
    misses,
    unused,
    drift,
    problems,
    notices: [
      ...(ending.notices ?? []),
      ...(launchers ? [`A launcher's own downloads went through, unrecorded: ${launchers}.`] : []),
    ],
  };
}

// Replay is the run that users wait for most often, so the code for the others loads only when they end.
const ENDINGS: Readonly<Record<ModeRules["ending"], (run: Run, status: Status) => Promise<Ending>>> = {
  discard: async (run) => (run.earlier ? replayEnding(run, run.earlier) : {}),
  save: async (run, status) => (await import("./save.ts")).saveEnding(run, status),
  compare: (run) => driftEnding(run, run.earlier as Recording),
};

function replayEnding({ engine: { replayer }, plan }: Run, { count, info }: Recording): Ending {
  const consumedCount = replayer.usedCount;
  const notices = [
    consumedCount === 0 && "Nothing was replayed: the program made no call that the recording answered.",
    info.status === "failed" && "This recording was made by a run that failed. Record again once that run passes.",
    plan.settings.clock === "recorded" &&
      !info.recordedAt &&
      "This recording has no date, so the clock was left as it is.",
  ];
  return {
    interactionCount: count,
    consumedCount,
    unused: replayer.unused(plan.onlyCases),
    notices: notices.filter((text) => text !== false),
  };
}

async function driftEnding({ engine, plan, redactor }: Run, recording: Recording): Promise<Ending> {
  const { findDrift } = await import("../drift/drift.ts");
  const { settings, onlyCases } = plan;
  const { findings, pairedCount } = findDrift(recording, engine.capture.interactions(), {
    settings,
    redactor,
    isExpected: ({ caseId = "" }) => !settings.allowUnused && (onlyCases?.includes(caseId) ?? true),
  });
  return { interactionCount: recording.count, consumedCount: pairedCount, drift: findings };
}

function ageProblems({ earlier, plan, startedAt }: Run): string[] {
  const tooOld = plan.mode !== "record" && overAge(earlier?.info.recordedAt, plan.settings.maxAge, startedAt);
  return tooOld ? [`${plan.store?.path} ${tooOld}. Record again: ${plan.recordHint}`] : [];
}
