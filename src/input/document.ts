import { createRequire } from "node:module";
import type { Document, LineCounter, Node } from "yaml";
import { messageOf, OfftapeError } from "../errors.ts";
import { checkExtent } from "./extent.ts";
import { discreet } from "./quote.ts";
import { readJson, readText } from "./read.ts";

const TOO_DEEP = "it nests too deeply";
const CAUSES: Readonly<Record<string, string>> = {
  MULTIPLE_DOCS: "A second document starts here. Keep one",
  RESOURCE_EXHAUSTION: TOO_DEEP,
};

export const isYamlPath = (path: string): boolean => /\.ya?ml$/i.test(path);

/** The JSON value in a file that a user wrote, in YAML if the extension says so. `what` names its role. */
export function readDocument(path: string, what: string): unknown {
  return isYamlPath(path) ? parseYaml(readText(path, what), path) : readJson(path, what);
}

/** Gives the line at which a part of such a file starts. It reads JSON as YAML, of which JSON is a part. */
export function lineFinder(path: string, what: string): (steps: readonly (string | number)[]) => number {
  const { document, lineCounter } = yamlTree(readText(path, what));
  return (steps) => lineCounter.linePos((document.getIn(steps, true) as Node | undefined)?.range?.[0] ?? 0).line;
}

function yamlTree(text: string): { document: Document; lineCounter: LineCounter } {
  // Loaded here because it takes longer to load than most JSON suites take to run.
  const yaml: typeof import("yaml") = createRequire(import.meta.filename)("yaml");
  const lineCounter = new yaml.LineCounter();
  return {
    document: yaml.parseDocument(text.replace(/\r\n?/g, "\n"), { merge: true, prettyErrors: false, lineCounter }),
    lineCounter,
  };
}

function parseYaml(text: string, path: string): unknown {
  const { document, lineCounter } = readingYaml(path, () => yamlTree(text));
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const { line, col } = lineCounter.linePos(problem.pos[0]);
    const cause = CAUSES[problem.code] ?? discreet(problem.message);
    throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: not valid YAML at line ${line}, column ${col}: ${cause}.`);
  }
  if (document.contents === null) {
    throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: the file is empty. Restore it, or write it again.`);
  }
  const value = readingYaml(path, (): unknown => document.toJS({ maxAliasCount: 100_000 }));
  checkExtent(value, text, path);
  // Aliases make shared values, and tags make others that JSON does not have.
  return JSON.parse(JSON.stringify(value));
}

/** The library throws, and does not list, a broken alias and nesting that overflows the stack. */
function readingYaml<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const cause = error instanceof RangeError ? TOO_DEEP : discreet(messageOf(error));
    throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: not valid YAML: ${cause}.`);
  }
}
