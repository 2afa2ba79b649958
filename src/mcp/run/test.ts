import type { Summary } from "../../engine/summary.ts";
import type { Settings } from "../../options/options.ts";
import { statusOf } from "../../process/signals.ts";
import { interruptibly } from "../client/interrupt.ts";
import { createReporter } from "../report/reporter.ts";
import { runTwice } from "./determinism.ts";
import { runPass } from "./pass.ts";
import { planTest, type TestFlags } from "./plan.ts";
import { runAfterReset } from "./reset.ts";
import { type CaseResult, INTERRUPTED, isSound, type OnCase, type Pass, unrun } from "./results.ts";
import { Secrets } from "./secrets.ts";
import { Snapshots } from "./snapshots.ts";
import { UNWATCHED, watchTraffic } from "./traffic.ts";

const NO_CASES: Pass = { results: [], tools: [], problems: [], notices: ["This shard has no cases."] };

/** `offtape test`. Gives the exit status. */
export function testServer(
  path: string,
  flags: TestFlags,
  command: readonly string[],
  settings: Settings,
): Promise<number> {
  const started = performance.now();
  const plan = planTest(path, flags, command, settings);
  const { suite, cases, target } = plan;
  const snapshots = new Snapshots(suite, plan.snapshotMode);

  return interruptibly(async (signal) => {
    const reporter = createReporter(flags);
    const traffic = plan.traffic && cases.length > 0 ? await watchTraffic(plan.traffic) : UNWATCHED;
    const secrets = new Secrets(settings, target, traffic.mask);
    const keepAnswers = flags.determinism === true;
    const passPlan = { target, cases, traffic, secrets, snapshots, signal, keepAnswers, bail: settings.bail };

    const runOnce = async (onCase: OnCase): Promise<Pass> => {
      if (cases.length === 0) return NO_CASES;
      if (signal.aborted) return unrun(cases, INTERRUPTED, onCase);
      return flags.resetCmd ? runAfterReset(flags.resetCmd, passPlan, onCase) : runPass(passPlan, onCase);
    };
    const onCase: OnCase = (result) => reporter.caseDone(result, secrets);
    const pass = await (flags.determinism ? runTwice(runOnce, onCase) : runOnce(onCase)).catch(
      async (error: unknown) => {
        await traffic.finish("failed");
        throw error;
      },
    );

    const interruption = signal.aborted ? [`The run was interrupted by ${signal.reason}.`] : [];
    const isComplete = isSound(pass) && !signal.aborted;
    const session = await traffic.finish(isComplete ? "completed" : "failed");
    const passed = isComplete && session?.passed !== false;
    // A failed run leaves the old recording in place, so the snapshots that go with it have to stay too.
    const maySave = passed || (!signal.aborted && session?.mode !== "record");
    reporter.runDone(
      {
        ...pass,
        suite,
        passed,
        session: session && worthReporting(session, pass),
        problems: [...pass.problems, ...interruption],
        notices: [...pass.notices, ...(maySave ? snapshots.save(idsOf(pass, "passed"), secrets) : [])],
        durationMs: performance.now() - started,
      },
      secrets,
    );
    return signal.aborted ? statusOf(signal.reason) : passed ? 0 : 1;
  });
}

function idsOf({ results }: Pass, wanted: CaseResult["status"]): Set<string> {
  return new Set(results.filter(({ status }) => status === wanted).map((result) => result.case.id));
}

/** A live run has no session to speak of, and that a skipped case left its recordings unused is no news. */
function worthReporting(session: Summary, pass: Pass): Summary | undefined {
  if (session.mode === "live" && session.passed) return undefined;
  const skipped = idsOf(pass, "skipped");
  return { ...session, unused: session.unused.filter(({ caseId = "" }) => !skipped.has(caseId)) };
}
