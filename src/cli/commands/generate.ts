import type { Command } from "commander";
import type { TargetFlags } from "../../mcp/client/target.ts";
import { addOptionFlags, optionsOf } from "../flags.ts";
import { addTargetFlags } from "../target-flags.ts";

export function declareGenerate(program: Command, wrapped: readonly string[]): void {
  const command = program
    .command("generate")
    .description("write a starting suite from an MCP server's tool schemas, calling no tool")
    .usage("--out SUITE [options] -- COMMAND...")
    .requiredOption("--out <SUITE>", "the file to create: .json, .yaml or .yml");
  addOptionFlags(addTargetFlags(command), "redactEnv").action(async (flags: TargetFlags & { out: string }) => {
    const { generate } = await import("../../mcp/generate/generate.ts");
    const { targetOf } = await import("../../mcp/client/target.ts");
    const { resolveSettings } = await import("../../options/resolve.ts");
    await generate(flags.out, targetOf(flags, wrapped), resolveSettings(optionsOf(flags)));
  });
}
