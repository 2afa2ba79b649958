import { join } from "node:path";
import { onTestFinished } from "vitest";
import { start } from "../support/run.ts";

const MEMORY_CAP = 2 ** 30;
const TIME_LIMIT_MS = 300_000;

/** Another seed explores other cases. */
export const SEED = Number(process.env.STRESS_SEED ?? 1);

/** A count, times STRESS_SCALE: 0.1 for a quick look, 20 for a night's run. */
export const scaled = (count) => Math.ceil(count * Number(process.env.STRESS_SCALE ?? 1));

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);

/** Starts a command in a process group of its own, with a cap on each process's memory and on the group's time. */
export function bounded(command, options = {}) {
  const started = start("prlimit", [`--data=${MEMORY_CAP}`, ...command], { ...options, detached: true });
  let hasEnded = false;
  const kill = () => {
    try {
      if (!hasEnded) process.kill(-started.child.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  };
  const timer = setTimeout(kill, TIME_LIMIT_MS);
  started.child.on("close", () => {
    hasEnded = true;
    clearTimeout(timer);
  });
  onTestFinished(kill);
  return { ...started, kill };
}
