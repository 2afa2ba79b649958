import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createJsonSessionStore, startExternalCoordinator } from "offtape";
import { root, run, scratch } from "../support/run.ts";

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);

/** Runs a command under a coordinator of this process, which saves starting the command line. */
export async function wrapped(mode, path, [command, ...args], { env, cwd, ...options } = {}) {
  const store = createJsonSessionStore({ path, readOnly: mode === "replay" });
  const coordinator = await startExternalCoordinator({ mode, store, showPaths: "*", ...options });
  const result = await run(command, args, { cwd: cwd ?? root, env: { ...env, ...coordinator.childEnvironment } });
  const summary = await coordinator.finish(result.status === 0 ? "completed" : "failed");
  store.close();
  return { ...result, summary };
}

/** A folder in which programs can import offtape and these packages. */
export function project(files, packages = [], finished = undefined) {
  const folder = scratch(files, finished);
  mkdirSync(join(folder, "node_modules/@grpc"), { recursive: true });
  symlinkSync(root, join(folder, "node_modules/offtape"));
  for (const name of packages) symlinkSync(join(root, "node_modules", name), join(folder, "node_modules", name));
  return folder;
}

/** A hand-written cassette in which each of these URLs answers a GET with its own text. */
export function cassetteOf(...urls) {
  const interactions = urls.map((url) => ({ request: { method: "GET", url }, response: { status: 200, text: url } }));
  return { version: 1, interactions };
}

/** What a program printed as JSON. If it did not, the failure shows all that it printed. */
export function printed({ stdout, stderr, status }) {
  try {
    return JSON.parse(stdout);
  } catch {
    throw new Error(`exit status ${status}\n${stdout}\n${stderr}`);
  }
}
