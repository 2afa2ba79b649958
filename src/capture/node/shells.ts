// A command line such as `NODE_OPTIONS=--experimental-vm-modules jest` or `PYTHONPATH=src pytest` would drop the
// preload or Python's hook, so it is put back.
import { PRELOAD_FLAG, PYTHON_HOOK, PYTHON_HOOK_FOLDER, REQUIRE_PRELOAD } from "./variables.ts";

const ASSIGNMENT =
  /(NODE_OPTIONS|PYTHONPATH)=(?<=(?:^|[;&|(\n])\s*(?:(?:export|env|exec)\s+)*(?:\w+=[^\s"']*\s+)*\1=)(?!"\$OFFTAPE)/g;
const QUOTED = /\\.|'[^']*'|"(\\.|[^"\\])*"/gs;

/** The shell joins the quoted variable and whatever follows it into one word. */
function inScript(script: string): string {
  const isInQuotes = (at: number): boolean => /["']/.test(script.slice(0, at).replace(QUOTED, ""));
  return script.replace(ASSIGNMENT, (text, name: string, at: number) => {
    if (isInQuotes(at)) return text;
    if (name === "NODE_OPTIONS") return `${text}"$${PRELOAD_FLAG} "`;
    // An empty entry would add the current folder to the path.
    const isEmpty = /^(""|'')?([\s;&|)]|$)/.test(script.slice(at + text.length));
    return `${text}"$${PYTHON_HOOK}"${isEmpty ? "" : ":"}`;
  });
}

function inArgument(word: string): string {
  if (word.includes(REQUIRE_PRELOAD) || word.includes(PYTHON_HOOK_FOLDER)) return word;
  return word
    .replace(/^NODE_OPTIONS=/, (name) => `${name}${REQUIRE_PRELOAD} `)
    .replace(/^PYTHONPATH=/, (name) => `${name}${PYTHON_HOOK_FOLDER}${word === name ? "" : ":"}`);
}

export function keepingPreload(command: readonly string[]): readonly string[] {
  const [program = "", flag, script, ...rest] = command;
  if (/(^|\/)(ba|da|z|k)?sh$/.test(program) && flag === "-c" && script)
    return [program, flag, inScript(script), ...rest];
  return /(^|\/)env$/.test(program) ? command.map(inArgument) : command;
}
