import { type Command, Option } from "commander";
import { repeated } from "./flags.ts";

/** Adds the flags that say how to reach an MCP server. `targetOf` reads them. */
export function addTargetFlags(command: Command): Command {
  const options = [
    new Option("--url <URL>", "use Streamable HTTP; a COMMAND, if given, is started first"),
    new Option("--header <HEADER>", 'send "Name: value" with every request to --url').argParser(repeated),
    new Option("--protocol <REVISION>", "speak only this MCP revision, as in 2026-07-28"),
    new Option("--start-timeout <MS>", "how long the server may take to start (default: 30000)"),
  ];
  for (const option of options) command.addOption(option.helpGroup("Server:"));
  return command;
}
