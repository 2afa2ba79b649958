import { createRequire } from "node:module";
import { messageOf, OfftapeError } from "../errors.ts";
import { readJson, readText } from "./read.ts";

export const isYamlPath = (path: string): boolean => /\.ya?ml$/i.test(path);

/** The JSON value in a file that a user wrote, in YAML if the extension says so. `what` names its role. */
export function readDocument(path: string, what: string): unknown {
  return isYamlPath(path) ? parseYaml(readText(path, what), path) : readJson(path, what);
}

function parseYaml(text: string, path: string): unknown {
  // Loaded here because it takes longer to load than most JSON suites take to run.
  const yaml: typeof import("yaml") = createRequire(import.meta.filename)("yaml");
  const lineCounter = new yaml.LineCounter();
  const document = yaml.parseDocument(text, { merge: true, prettyErrors: false, lineCounter });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const { line, col } = lineCounter.linePos(problem.pos[0]);
    const cause = problem.code === "MULTIPLE_DOCS" ? "A second document starts here. Keep one" : problem.message;
    throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: not valid YAML at line ${line}, column ${col}: ${cause}.`);
  }
  try {
    // Aliases make shared and even circular values, which JSON does not have.
    return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 100_000 })));
  } catch (error) {
    throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: not valid YAML: ${messageOf(error).split("\n")[0]}.`);
  }
}
