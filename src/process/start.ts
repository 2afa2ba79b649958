import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { codeOf, messageOf, OfftapeError } from "../errors.ts";

/** Starts the command that a user gave, or throws an error that says why it cannot be started. */
export async function startProcess(
  [file = "", ...args]: readonly string[],
  options: SpawnOptions,
): Promise<ChildProcess> {
  try {
    const child = spawn(file, args, options);
    await once(child, "spawn");
    return child;
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "no such command" : messageOf(error);
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `cannot start ${file}: ${cause}. Check the command after --.`);
  }
}
