import type { ChildProcess, SpawnOptions } from "node:child_process";
import { once } from "node:events";
import spawn from "cross-spawn";
import { codeOf, messageOf, OfftapeError } from "../errors.ts";

/** Starts the command that a user gave, or throws an error that says why it cannot be started. */
export async function startProcess(
  [file = "", ...args]: readonly string[],
  options: SpawnOptions,
): Promise<ChildProcess> {
  try {
    // On Windows, launchers such as `npx` are scripts that Node's own `spawn` cannot start.
    const child = spawn(file, args, options);
    await once(child, "spawn");
    return child;
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "no such command" : messageOf(error);
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `cannot start ${file}: ${cause}. Check the command after --.`);
  }
}
