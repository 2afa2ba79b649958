import type { Miss } from "../../engine/summary.ts";
import { formatMiss, formatSummary } from "../../report/summary.ts";
import { counted, type Paint, printable } from "../../report/terminal.ts";
import { outputLines, type ShownOutput } from "./server-output.ts";
import type { ShownCase, ShownFailure, ShownRun } from "./shown.ts";

const MARKS = { passed: ["green", "✓"], failed: ["red", "✗"], skipped: ["yellow", "-"] } as const;
const MOST_TOOLS_LISTED = 30;

/** A server's text cannot start a line of its own, where it could pass for offtape's. */
const oneLine = (text: string): string => printable(text.replace(/\n\s*/g, " "));

const isOutsideCases = ({ caseId }: Miss): boolean => caseId === undefined;

const dimmed = (output: ShownOutput | undefined, paint: Paint): string[] =>
  output ? outputLines(output).map((line) => paint("dim", printable(line))) : [];

export function caseText(shown: ShownCase, paint: Paint): string {
  const { id, name, status, reason, durationMs } = shown;
  const [style, mark] = MARKS[status];
  const label = name === id ? "" : `${id}, `;
  const note = oneLine(`(${label}${reason === undefined ? `${durationMs} ms` : `skipped: ${reason}`})`);
  const details = caseDetails(shown, paint).map((line) => `    ${line}`);
  return [`${paint(style, mark)} ${oneLine(name)} ${paint("dim", note)}`, ...details].join("\n");
}

/** Why a case failed, in lines. Misses come first, since they cause the rest. */
export function caseDetails({ misses, failures, output }: ShownCase, paint: Paint): string[] {
  return [
    ...misses.flatMap((miss) => formatMiss(miss, paint).split("\n")),
    ...failures.flatMap((failure) => failureLines(failure, paint)),
    ...dimmed(output, paint),
  ];
}

function failureLines({ check, path, message, expected, actual }: ShownFailure, paint: Paint): string[] {
  const [before, after] = check === "determinism" ? ["first:   ", "second:  "] : ["expected:", "actual:  "];
  return [
    `${paint("bold", oneLine(path ? `${check} at ${path}:` : `${check}:`))} ${oneLine(message)}`,
    ...(expected === undefined ? [] : [`  ${before} ${paint("green", oneLine(expected))}`]),
    ...(actual === undefined ? [] : [`  ${after} ${paint("red", oneLine(actual))}`]),
  ];
}

/** What belongs to no case: the problems and notices, the server's output, and the session's summary. */
export function runDetails({ problems, notices, output, session }: ShownRun, paint: Paint): string[] {
  return [
    ...problems.map((problem) => paint("red", `error: ${printable(problem).replaceAll("\n", "\n  | ")}`)),
    ...notices.map((notice) => paint("yellow", `notice: ${oneLine(notice)}`)),
    ...dimmed(output, paint),
    ...(session ? [formatSummary(session, paint, session.misses.filter(isOutsideCases))] : []),
  ];
}

export function runText(run: ShownRun, paint: Paint): string {
  const { suite, passed, totals, durationMs, uncalledTools } = run;
  const more = uncalledTools.length - MOST_TOOLS_LISTED;
  const tools = `${uncalledTools.slice(0, MOST_TOOLS_LISTED).join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
  const uncalled = `${counted(uncalledTools.length, "tool")} that no case calls: ${tools}`;
  const counts = Object.entries(totals)
    .filter(([status, count]) => count > 0 || status === "passed")
    .map(([status, count]) => `${count} ${status}`);
  const verdict = passed ? paint("green", "PASS") : paint("red", "FAIL");
  return [
    "",
    ...(uncalledTools.length > 0 ? [paint("dim", oneLine(uncalled))] : []),
    ...runDetails(run, paint),
    `${verdict} ${oneLine(suite.name)}: ${counts.join(", ")} ${paint("dim", `(${durationMs} ms)`)}`,
  ].join("\n");
}

/** Whether the run failed for a reason that no failed case shows. */
export function failsOutsideCases({ passed, totals, problems, session }: ShownRun): boolean {
  const {
    unused = [],
    drift = [],
    problems: sessionProblems = [],
    misses = [],
  } = session?.passed ? {} : { ...session };
  // A miss leaves the recording that it should have used unused, which is no second failure.
  const findings = misses.length > 0 ? misses.filter(isOutsideCases) : [...unused, ...drift];
  return !passed && (totals.failed === 0 || problems.length + sessionProblems.length + findings.length > 0);
}
