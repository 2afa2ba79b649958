import { type Command, Option } from "commander";
import { OfftapeError } from "../../errors.ts";
import type { TestFlags } from "../../mcp/run/plan.ts";
import { DEFAULT_SESSION } from "../../store/types.ts";
import { addOptionFlags, optionsOf, repeated } from "../flags.ts";
import { addTargetFlags } from "../target-flags.ts";

export function declareTest(program: Command, wrapped: readonly string[]): void {
  const command = program
    .command("test")
    .usage("[options] <SUITE> -- COMMAND...")
    .description("run a suite of cases against an MCP server")
    .argument("<SUITE>", "a .json or .yaml suite")
    .addOption(new Option("--record-session <FILE>", "record the server's HTTP calls to FILE"))
    .addOption(new Option("--session <FILE>", "replay them from FILE, with the network off").conflicts("recordSession"))
    .addOption(new Option("--drift <FILE>", "run live and compare with FILE").conflicts(["recordSession", "session"]))
    .addOption(
      new Option("--determinism", "run twice, and report each field that differs").conflicts([
        "recordSession",
        "session",
        "drift",
      ]),
    )
    .option("--session-id <ID>", "the session within FILE", DEFAULT_SESSION)
    .option("--reset-cmd <COMMAND>", "run this shell command before each run of the suite")
    .option("--case <PATTERN>", "run only this id, or the ids and names that match (repeats)", repeated)
    .option("--shard <I/N>", "run only the I-th of N parts of the suite")
    .addOption(new Option("--update-snapshots", "write snapshots that are missing or differ").conflicts("drift"))
    .option("--json", "print the report as JSON")
    .option("--junit <FILE>", "also write the report as JUnit XML")
    .allowExcessArguments()
    .action(async (suite: string, flags: TestFlags) => {
      if (command.args.length > 1) {
        throw new OfftapeError("ERR_OFFTAPE_USAGE", 'test takes one suite. Put the server\'s command after "--".');
      }
      const [{ testServer }, { resolveSettings }] = await Promise.all([
        import("../../mcp/run/test.ts"),
        import("../../options/resolve.ts"),
      ]);
      process.exitCode = await testServer(suite, flags, wrapped, resolveSettings(optionsOf(flags)));
    });
  addOptionFlags(addTargetFlags(command), "Matching", "Secrets", "Network", "Replay");
}
