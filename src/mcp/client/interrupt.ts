import { SIGNALS, statusOf } from "../../process/signals.ts";

/**
 * Runs `work` with a signal that aborts on Ctrl-C, SIGTERM, a hang-up or a closed stdout, so that it can stop what it
 * started. The signal's reason is the signal's name. A second Ctrl-C exits at once.
 */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let presses = 0;
  const onSignal = (name: NodeJS.Signals): void => {
    if (name === "SIGINT" && ++presses > 1) process.exit(statusOf(name));
    controller.abort(name);
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  // These stay: the error of a last write can come after the work is done.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => controller.abort("SIGPIPE"));
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
  }
}
