import type { Command } from "commander";
import { DEFAULT_SESSION } from "../../store/types.ts";
import type { DiffFlags } from "../diff.ts";
import { addOptionFlags } from "../flags.ts";

export function declareDiff(program: Command): void {
  const command = program
    .command("diff")
    .description("list the interactions that differ between two recordings")
    .argument("<OLD>")
    .argument("<NEW>")
    .option("--structure", "leave out changed values, as drift does")
    .option("--json", "print the differences as JSON")
    .option("--session-id <ID>", "which of the files' sessions", DEFAULT_SESSION)
    .action(async (oldPath: string, newPath: string, flags: DiffFlags) => {
      process.exitCode = await (await import("../diff.ts")).diffFiles(oldPath, newPath, flags);
    });
  addOptionFlags(command, "Matching");
}
