import { type Command, Option } from "commander";
import type { OptionsWithConfig } from "../options/resolve.ts";
import type { PlainOptionName } from "../options/schema.ts";

export type FlagGroup = "Matching" | "Secrets" | "Network" | "Replay";

/** A value that ends in `...` repeats. */
const FLAGS: Readonly<Record<PlainOptionName, readonly [group: FlagGroup, value: string, help: string]>> = {
  ignore: ["Matching", "FIELD...", "leave a field out: query.ts, body.items.*.at, header.accept, path.3"],
  ignorePattern: ["Matching", "REGEX...", "leave matching text out of every compared value"],
  matchHeader: ["Matching", "NAME...", "compare one more request header"],
  redact: ["Secrets", "NAME...", "treat the values of this key or header as secrets"],
  redactEnv: ["Secrets", "VAR...", "treat this environment variable as a secret"],
  keep: ["Secrets", "NAME...", "this name is not a secret"],
  showPaths: ["Secrets", "HOST...", "store this host's paths readably (* for all)"],
  allowHost: ["Network", "HOST[:PORT]...", "let this host go live in every mode, unrecorded"],
  upstream: ["Network", "ORIGIN=URL...", "when live, send calls for ORIGIN to URL"],
  isolate: ["Replay", "", "Linux: replay inside a network namespace"],
  allowUnused: ["Replay", "", "pass even if recordings are left unused"],
  allowRepeats: ["Replay", "", "repeat the last answer to a request that is used up"],
  timing: ["Replay", "instant|recorded", "replay speed (default: instant)"],
  clock: ["Replay", "real|recorded", "start Date at the time of recording (default: real)"],
  fault: ["Replay", "SPEC...", "inject failures, as in status=429,first=2"],
  seed: ["Replay", "N", "fix the sequence of random faults (default: 1)"],
  bail: ["Replay", "", "stop at the first miss or failed case"],
  maxAge: ["Replay", "AGE", "fail if the recording is older, as in 30d"],
};

/** Collects the values of a flag that repeats. */
export const repeated = (item: string, items: readonly string[] = []): string[] => [...items, item];

/** Adds `--config` and the flags of these groups, or the single options named. */
export function addOptionFlags(command: Command, ...wanted: (FlagGroup | PlainOptionName)[]): Command {
  command.option("--config <FILE>", "read options from FILE (default: offtape.config.json)");
  for (const [name, [group, value, help]] of Object.entries(FLAGS)) {
    if (!wanted.includes(group) && !wanted.includes(name as PlainOptionName)) continue;
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    const option = new Option(value ? `${flag} <${value.replace("...", "")}>` : flag, help).helpGroup(`${group}:`);
    if (value.endsWith("...")) option.argParser(repeated);
    if (value === "N") option.argParser(Number);
    command.addOption(option);
  }
  return command;
}

/** The options among a command's parsed flags, for `resolveSettings`. */
export function optionsOf(flags: object): OptionsWithConfig {
  return Object.fromEntries(Object.entries(flags).filter(([name]) => name in FLAGS || name === "config"));
}
