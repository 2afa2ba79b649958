import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";
import { SIGNALS, statusOf } from "./signals.ts";
import { startProcess } from "./start.ts";

const KILL_AFTER_MS = 3000;

/**
 * Runs a command on this process's own stdio and in its process group, so that it keeps the terminal, and gives its
 * exit status. A run that a signal interrupted never gives 0, even if the command tidies up and says so.
 */
export async function runInForeground(
  command: readonly string[],
  variables: Readonly<Record<string, string>>,
  stop: AbortSignal,
): Promise<number> {
  let child: ChildProcess | undefined;
  let interruption: NodeJS.Signals | undefined;
  const forward = (name: NodeJS.Signals): void => {
    interruption = name;
    // A terminal has sent Ctrl-C to the whole group, and many programs skip their clean-up on a second one.
    if (name !== "SIGINT" || !isatty(0)) child?.kill(name);
  };
  // The handlers come before the command, which must not be orphaned, and stay for the saving that follows it.
  for (const name of SIGNALS) process.on(name, forward);
  stop.addEventListener("abort", () => {
    child?.kill("SIGTERM");
    setTimeout(() => child?.kill("SIGKILL"), KILL_AFTER_MS).unref();
  });
  child = await startProcess(command, { stdio: "inherit", env: { ...process.env, ...variables } });
  const [status, signal] = await once(child, "exit");
  const ending = signal ?? interruption;
  return status || (ending ? statusOf(ending) : 0);
}
