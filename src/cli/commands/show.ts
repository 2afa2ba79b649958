import { type Command, Option } from "commander";
import type { ShowFlags } from "../../view/show.ts";
import { repeated } from "../flags.ts";

const FILTERS = {
  "--case <ID>": "made by this suite case",
  "--method <METHOD>": "with this method",
  "--status <STATUS>": 'with this status: 404, 4xx, or "failed" for 400 and up and network errors',
  "--host <HOST>": "to this host: api.example.com, *.example.com, localhost:8080",
  "--url <TEXT>": "with this text in the URL",
  "--grep <TEXT>": "with this text anywhere: URL, headers, bodies, frames",
};

export function declareShow(program: Command): void {
  const command = program
    .command("show")
    .description("list a recording's interactions, or print one")
    .argument("<FILE>", "a .json, .db or .sqlite recording")
    .argument("[N]", "print this interaction in full, counting from 1")
    .option("--session-id <ID>", "show only this session (default: all)")
    .option("--full", "print every interaction in full")
    .addOption(new Option("--stable", "like --full, without what varies between runs: for git diff").conflicts("json"))
    .option("--json", "print JSON")
    .addOption(new Option("--html <OUT>", "write one self-contained page").conflicts(["json", "full", "stable"]))
    .action(async (file: string, number: string | undefined, flags: ShowFlags) => {
      const { show } = await import("../../view/show.ts");
      await show(file, number, flags);
    });
  for (const [flag, help] of Object.entries(FILTERS)) {
    const option = new Option(flag, help).argParser(repeated);
    command.addOption(option.helpGroup("Filters:"));
  }
}
