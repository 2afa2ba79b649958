// A command line such as `NODE_OPTIONS=--experimental-vm-modules jest` would drop the preload, so it is put back.
import { PRELOAD_FLAG, REQUIRE_PRELOAD } from "./variables.ts";

const ASSIGNMENT = /(?:^|[;&|(\n])\s*(?:(?:export|env|exec)\s+)*(?:\w+=[^\s"']*\s+)*NODE_OPTIONS=(?!"\$OFFTAPE)/g;
const QUOTED = /\\.|'[^']*'|"(\\.|[^"\\])*"/gs;

/** The shell joins the quoted variable and whatever follows it into one word. */
function inScript(script: string): string {
  const isInQuotes = (at: number): boolean => /["']/.test(script.slice(0, at).replace(QUOTED, ""));
  return script.replace(ASSIGNMENT, (text, at: number) => (isInQuotes(at) ? text : `${text}"$${PRELOAD_FLAG} "`));
}

export function keepingPreload(command: readonly string[]): readonly string[] {
  const [program = "", flag, script, ...rest] = command;
  if (/(^|\/)(ba|da|z|k)?sh$/.test(program) && flag === "-c" && script)
    return [program, flag, inScript(script), ...rest];
  if (!/(^|\/)env$/.test(program)) return command;
  return command.map((word) =>
    word.includes(REQUIRE_PRELOAD) ? word : word.replace(/^NODE_OPTIONS=/, (name) => `${name}${REQUIRE_PRELOAD} `),
  );
}
