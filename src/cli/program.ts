import { Command } from "commander";
import { version } from "../version.ts";
import { declareCheck } from "./commands/check.ts";
import { declareConvert } from "./commands/convert.ts";
import { declareDiff } from "./commands/diff.ts";
import { declareGenerate } from "./commands/generate.ts";
import { declareMock } from "./commands/mock.ts";
import { declareShow } from "./commands/show.ts";
import { declareTest } from "./commands/test.ts";
import { declareWrappers } from "./commands/wrap.ts";

/**
 * Each entry declares commands and their flags. Its actions import the code that does the work, so that a run loads
 * only its own, and set `process.exitCode`. `wrapped` is the command line after `--`.
 */
const COMMANDS: readonly ((program: Command, wrapped: readonly string[]) => void)[] = [
  declareTest,
  declareWrappers,
  declareDiff,
  declareConvert,
  declareMock,
  declareGenerate,
  declareShow,
  declareCheck,
];

export function createProgram(wrapped: readonly string[]): Command {
  const program = new Command("offtape")
    .description("Record a program's HTTP calls once, and replay them with the network off.")
    .version(version)
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, "offtape:")) })
    .exitOverride();
  for (const declare of COMMANDS) declare(program, wrapped);
  return program;
}
