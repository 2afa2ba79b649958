import type { Command } from "commander";
import { DEFAULT_SESSION } from "../../store/types.ts";
import { addOptionFlags } from "../flags.ts";

/** The commands that run another one. */
const WRAPPERS = [
  { mode: "record", help: "run a command and record its HTTP calls", flags: ["bail"] },
  { mode: "replay", help: "run a command on a recording, with the network off", flags: ["Replay"] },
  { mode: "drift", help: "run a command live and compare the API with a recording", flags: ["allowUnused", "maxAge"] },
] as const;

export function declareWrappers(program: Command, wrapped: readonly string[]): void {
  for (const { mode, help, flags } of WRAPPERS) {
    const command = program
      .command(mode)
      .description(help)
      .usage("FILE [options] -- COMMAND...")
      .argument("<FILE>", "a SQLite session (.db, .sqlite) or a cassette (.json)")
      .allowExcessArguments()
      .option("--session-id <ID>", "which of the file's sessions", DEFAULT_SESSION)
      .action(async (path: string, given: { sessionId: string }) => {
        const { wrapCommand } = await import("../wrap.ts");
        const hasStrayWords = command.args.length > 1;
        process.exitCode = await wrapCommand({ mode, path, flags: given, command: hasStrayWords ? [] : wrapped });
      });
    addOptionFlags(command, "Matching", "Secrets", "Network", ...flags);
  }
}
