import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, OfftapeError } from "../../errors.ts";
import { readText } from "../../input/read.ts";
import { painter, printable } from "../../report/terminal.ts";
import type { CaseResult, RunResult } from "../run/results.ts";
import type { Secrets } from "../run/secrets.ts";
import { annotations } from "./github.ts";
import { junitXml, UNFINISHED_XML } from "./junit.ts";
import { shownCase, shownRun } from "./shown.ts";
import { caseText, runText } from "./text.ts";

export interface Reporter {
  caseDone(result: CaseResult, secrets: Secrets): void;
  runDone(run: RunResult, secrets: Secrets): void;
}

/** Writes to stdout as text or as JSON, and also as JUnit XML or GitHub annotations where they are wanted. */
export function createReporter({ json, junit }: { readonly json?: boolean; readonly junit?: string }): Reporter {
  const { stdout, stderr } = process;
  const paint = painter(stdout);
  const onGithub = process.env.GITHUB_ACTIONS === "true";
  // GitHub obeys this older form of command anywhere in a line.
  const print = (text: string): void => void stdout.write(`${onGithub ? text.replaceAll("##[", "##\\u005b") : text}\n`);
  if (junit !== undefined) clearReport(junit);

  return {
    caseDone(result, secrets) {
      if (!json) print(caseText(shownCase(result, secrets), paint));
    },
    runDone(run, secrets) {
      const shown = shownRun(run, secrets, json || junit !== undefined || onGithub);
      print(json ? printable(JSON.stringify(shown, null, 2)) : runText(shown, paint));
      if (onGithub) for (const line of annotations(run, shown)) (json ? stderr : stdout).write(`${line}\n`);
      if (junit !== undefined) writeReport(junit, junitXml(shown));
    },
  };
}

/** Finds a bad path before the run and not after it, and leaves no old report to pass for this run's. */
function clearReport(path: string): void {
  if (existsSync(path) && statSync(path).isFile() && !isXmlOrEmpty(path)) {
    throw new OfftapeError(
      "ERR_OFFTAPE_USAGE",
      `--junit would overwrite ${path}, which is not XML. Name another file.`,
    );
  }
  writeReport(path, UNFINISHED_XML);
}

function isXmlOrEmpty(path: string): boolean {
  try {
    return /^\s*(<|$)/.test(readText(path, "JUnit report"));
  } catch {
    return false; // Not text at all, such as a SQLite session.
  }
}

function writeReport(path: string, xml: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, xml);
  } catch (error) {
    throw new OfftapeError("ERR_OFFTAPE_WRITE", `${path}: cannot write the JUnit report: ${messageOf(error)}`);
  }
}
