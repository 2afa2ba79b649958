import type { Command } from "commander";
import { addOptionFlags } from "../flags.ts";

export function declareConvert(program: Command): void {
  const command = program
    .command("convert")
    .description("convert between the stores, from another recorder, or to HAR")
    .argument("<IN>", "a cassette, a SQLite file, or a file of nock, vcrpy, Polly.js, go-vcr, Ruby VCR or HAR")
    .argument("<OUT>", "ends in .json, .db, .sqlite or .har")
    .option("--session-id <ID>", "take only this session, or give an import this name")
    .option("--force", "replace OUT if it exists");
  addOptionFlags(command, "Secrets", "matchHeader").action(async (input: string, output: string, flags) => {
    const { runConvert } = await import("../run-convert.ts");
    runConvert(input, output, flags);
  });
}
