import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { examplesIn } from "../support/docs.ts";
import { root, scratch } from "../support/run.ts";

/** A stand-in for the repository's root, with a copy of one example that a test may edit and record over. */
export function checkoutOf(example) {
  const cwd = scratch();
  for (const name of ["dist", "node_modules"]) symlinkSync(join(root, name), join(cwd, name));
  for (const name of ["package.json", `examples/${example}`])
    cpSync(join(root, name), join(cwd, name), { recursive: true });

  const path = (name) => join(cwd, "examples", example, name);
  const read = (name) => readFileSync(path(name), "utf8");
  return {
    cwd,
    path,
    read,
    edit(name, before, after) {
      expect(read(name)).toContain(before);
      writeFileSync(path(name), read(name).replace(before, after));
    },
    /** The words of each line in the README's shell block, without its comment. */
    commands: examplesIn(`examples/${example}/README.md`, "sh")[0]
      .trim()
      .split("\n")
      .map((line) => line.replace(/ *#.*/, "").split(" ")),
  };
}

/** Checks the exit status, and gives all that the command printed. */
export function outputOf({ status, stdout, stderr }, expectedStatus) {
  expect(status, stdout + stderr).toBe(expectedStatus);
  return stdout + stderr;
}
