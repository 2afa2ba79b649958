import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { cli, root, run } from "./run.ts";

/** The fenced blocks of a page, each `{ language, file, text }`. `file` is the word after the language, if any. */
export function blocksIn(page) {
  const fences = readFileSync(join(root, page), "utf8").matchAll(/^```(\w+) ?(\S*)\n(.*?)^```/gms);
  return Array.from(fences, ([, language, file, text]) => ({ language, file, text }));
}

export const examplesIn = (page, language) =>
  blocksIn(page).flatMap((block) => (block.language === language ? block.text : []));

/** Makes `cwd` a project that has offtape and Vitest installed, and gives a function that runs a script in it. */
export function shellIn(cwd, variables = {}) {
  const bin = join(cwd, "node_modules/.bin");
  mkdirSync(bin, { recursive: true });
  symlinkSync(root, join(cwd, "node_modules/offtape"));
  symlinkSync(join(root, "node_modules/vitest"), join(cwd, "node_modules/vitest"));
  symlinkSync(cli, join(bin, "offtape"));
  symlinkSync(join(root, "node_modules/vitest/vitest.mjs"), join(bin, "vitest"));
  const env = { PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter), ...variables };
  return (script) => run("sh", ["-ec", script], { cwd, env });
}
