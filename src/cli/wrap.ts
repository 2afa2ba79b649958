import { startCoordinator } from "../coordinator/coordinator.ts";
import { shellWord } from "../engine/shell.ts";
import { OfftapeError } from "../errors.ts";
import { resolveSettings } from "../options/resolve.ts";
import { runInForeground } from "../process/foreground.ts";
import { formatSummary } from "../report/summary.ts";
import { painter } from "../report/terminal.ts";
import { openStore } from "../store/open.ts";
import { optionsOf } from "./flags.ts";

export interface Wrapping {
  readonly mode: "record" | "replay" | "drift";
  readonly path: string;
  readonly flags: { readonly sessionId: string };
  readonly command: readonly string[];
}

/** Runs a command under a coordinator, with its stdin and stdout left alone, and gives the exit status. */
export async function wrapCommand({ mode, path, flags, command }: Wrapping): Promise<number> {
  if (command.length === 0) {
    throw new OfftapeError(
      "ERR_OFFTAPE_USAGE",
      `Put the command to run after "--": offtape ${mode} ${shellWord(path)} -- node app.mjs`,
    );
  }
  const settings = resolveSettings(optionsOf(flags));
  const store = openStore({ path, readOnly: mode !== "record" });
  const bail = new AbortController();
  try {
    const coordinator = await startCoordinator({
      mode,
      store,
      sessionId: flags.sessionId,
      // A config file serves every command, and only a replay can be sealed off.
      settings: { ...settings, isolate: settings.isolate && mode === "replay" },
      recordHint: ["offtape", "record", path, "--", ...command].map(shellWord).join(" "),
      onMiss: settings.bail ? () => bail.abort() : undefined,
    });
    const status = await runInForeground(coordinator.launch(command), coordinator.childEnvironment, bail.signal).catch(
      async (error: unknown) => {
        await coordinator.abandon();
        throw error;
      },
    );
    const summary = await coordinator.finish(status === 0 ? "completed" : "failed");
    process.stderr.write(`${formatSummary(summary, painter(process.stderr))}\n`);
    return (bail.signal.aborted ? 1 : status) || (summary.passed ? 0 : 1);
  } finally {
    store.close();
  }
}
