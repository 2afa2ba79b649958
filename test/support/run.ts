import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export const root = join(import.meta.dirname, "../..");
export const cli = join(root, "dist/cli.js");

// Whatever runs the tests must not change what they see.
const inherited = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(CI|GITHUB_ACTIONS|FORCE_COLOR|NODE_EXTRA_CA_CERTS|OFFTAPE_.*|VITEST.*|.*_proxy)$/i.test(name),
  ),
);

/** Starts a command. `result` settles when it has ended. A variable set to undefined is removed. */
export function start(command, args, { env = {}, input = "", ...options } = {}) {
  const child = spawn(command, args, { cwd: root, ...options, env: { ...inherited, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  const result = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (status, signal) => resolve({ status, signal, ...output }));
  });
  return { child, output, result };
}

export const run = (command, args, options) => start(command, args, options).result;

/** Runs the built command line. */
export const offtape = (args, options) => run(process.execPath, [cli, ...args], options);

/** A folder that holds `files` (name to text, bytes or JSON value) and is removed after the test. */
export function scratch(files = {}, finished = onTestFinished) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "offtape-test-")));
  finished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}
