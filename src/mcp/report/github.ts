import { relative } from "node:path";
import { lineFinder } from "../../input/document.ts";
import { plain, printable } from "../../report/terminal.ts";
import type { RunResult } from "../run/results.ts";
import type { ShownRun } from "./shown.ts";
import { caseDetails, failsOutsideCases, runDetails } from "./text.ts";

const escapedData = (text: string): string => printable(text).replace(/[%\n]/g, encodeURIComponent);
const escapedProperty = (text: string): string => escapedData(text).replace(/[:,]/g, encodeURIComponent);

/** Workflow commands that make GitHub Actions show each failure at its case in the suite file. */
export function annotations({ suite, results }: RunResult, shown: ShownRun): string[] {
  if (shown.passed) return [];
  const file = escapedProperty(relative(process.env.GITHUB_WORKSPACE ?? ".", suite.path));
  const lineOf = lineFinder(suite.path, "suite");
  const error = (line: number, title: string, lines: readonly string[]): string =>
    `::error file=${file},line=${line},title=${escapedProperty(title)}::${escapedData(lines.join("\n"))}`;
  const ofCases = results.flatMap((result, position) => {
    const failed = result.status === "failed" && shown.cases[position];
    if (!failed) return [];
    return [error(lineOf(["cases", suite.cases.indexOf(result.case)]), failed.name, caseDetails(failed, plain))];
  });
  return failsOutsideCases(shown) ? [...ofCases, error(1, shown.suite.name, runDetails(shown, plain))] : ofCases;
}
