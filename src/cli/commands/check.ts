import type { Command } from "commander";
import { addOptionFlags, optionsOf } from "../flags.ts";

export function declareCheck(program: Command): void {
  const command = program
    .command("check")
    .description("look for secrets, damage, failed runs and old age in recordings")
    .argument("<PATH...>", "recordings, or folders to search for them")
    .option("--fix", "remove the secrets found, by today's rules")
    .action(async (paths: string[], flags: { fix?: boolean }) => {
      const { resolveSettings } = await import("../../options/resolve.ts");
      const { check } = await import("../../view/check.ts");
      const passed = await check(paths, resolveSettings(optionsOf(flags)), flags.fix ?? false);
      process.exitCode = passed ? 0 : 1;
    });
  addOptionFlags(command, "redact", "redactEnv", "keep", "maxAge");
}
