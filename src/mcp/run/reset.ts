import { once } from "node:events";
import { ProcessTree } from "../client/process-tree.ts";
import { type PassPlan, runPass } from "./pass.ts";
import { type OnCase, type Pass, unrun } from "./results.ts";

/** Runs the user's `--reset-cmd` in a shell, and then the cases. What the command left running ends after them. */
export async function runAfterReset(command: string, plan: PassPlan, onCase: OnCase): Promise<Pass> {
  const { cases, signal } = plan;
  const reset = await ProcessTree.start([command], { shell: true });
  try {
    reset.closeStdin();
    if (!signal.aborted) await Promise.race([reset.ended, once(signal, "abort")]);
    if (reset.succeeded) return await runPass(plan, onCase);
    const problem = `--reset-cmd ${reset.ending ?? "was stopped"}.\n${reset.stderr.since()}`;
    return { ...unrun(cases, "the reset failed", onCase), problems: [problem.trim()] };
  } finally {
    await reset.stop();
  }
}
