import type { Miss, Summary } from "../../engine/summary.ts";
import { mapStrings } from "../json-value.ts";
import type { CaseResult, CheckFailure, RunResult, ServerInfo } from "../run/results.ts";
import type { Secrets } from "../run/secrets.ts";
import { BODY, formatPath } from "../suite/paths.ts";
import { clip, type ShownOutput, shownOutput } from "./server-output.ts";

// Every report is written from these types, and `--json` prints them. All text in them is masked first, then cut.

export interface ShownFailure {
  readonly check: string;
  readonly message: string;
  readonly path?: string;
  /** As JSON text, or `nothing`. */
  readonly expected?: string;
  readonly actual?: string;
}

export interface ShownCase extends Pick<CaseResult, "status" | "durationMs" | "reason"> {
  readonly id: string;
  readonly name: string;
  readonly failures: readonly ShownFailure[];
  readonly misses: readonly Miss[];
  readonly output?: ShownOutput;
}

export interface ShownRun {
  readonly suite: { readonly name: string; readonly path: string };
  readonly server?: ServerInfo;
  readonly passed: boolean;
  readonly totals: Readonly<Record<CaseResult["status"], number>>;
  readonly durationMs: number;
  readonly cases: readonly ShownCase[];
  /** The server's tools that no case of the suite calls. */
  readonly uncalledTools: readonly string[];
  readonly problems: readonly string[];
  readonly notices: readonly string[];
  readonly output?: ShownOutput;
  readonly session?: Summary;
}

const MOST_FAILURES = 50;
const LONGEST_MESSAGE = 2000;
const LONGEST_VALUE = 600;
/** How much of two long values to show before the place where they part. */
const LEAD = 60;

const maskAll = <T>(value: T, secrets: Secrets): T => mapStrings(value, secrets.mask) as T;

export function shownCase(result: CaseResult, secrets: Secrets): ShownCase {
  const { status, reason, failures, misses, output } = result;
  const more = failures.length - MOST_FAILURES;
  const rest = more > 0 ? [{ check: failures[MOST_FAILURES]?.check ?? "", message: `And ${more} more failures.` }] : [];
  return {
    ...maskAll({ id: result.case.id, name: result.case.name, reason, misses }, secrets),
    status,
    durationMs: Math.round(result.durationMs),
    failures: [...failures.slice(0, MOST_FAILURES), ...rest].map((failure) => shownFailure(failure, secrets)),
    output: output && shownOutput(output, secrets.mask),
  };
}

/** `cases` is empty unless `withCases`: the terminal has had them already. */
export function shownRun(run: RunResult, secrets: Secrets, withCases: boolean): ShownRun {
  const { suite, server, results, notices, session } = run;
  const count = (wanted: string): number => results.filter(({ status }) => status === wanted).length;
  const called = new Set(suite.cases.map(({ operation }) => operation.tool));
  const uncalledTools = run.tools.filter((tool) => !called.has(tool));
  return {
    passed: run.passed,
    ...maskAll({ suite: { name: suite.name, path: suite.path }, server }, secrets),
    totals: { passed: count("passed"), failed: count("failed"), skipped: count("skipped") },
    durationMs: Math.round(run.durationMs),
    cases: withCases ? results.map((result) => shownCase(result, secrets)) : [],
    problems: run.problems.map((problem) => clip(secrets.mask(problem), LONGEST_MESSAGE)),
    ...maskAll({ notices, uncalledTools, session }, secrets),
    output: run.output && shownOutput(run.output, secrets.mask),
  };
}

function shownFailure({ check, message, steps, ...values }: CheckFailure, secrets: Secrets): ShownFailure {
  const textOf = (value: unknown): string | undefined =>
    JSON.stringify(secrets.maskAt(steps ?? BODY, value)) ?? (steps ? "nothing" : undefined);
  const [expected, actual] = [textOf(values.expected), textOf(values.actual)];
  let same = 0;
  while (expected && same < expected.length && expected[same] === actual?.[same]) same++;
  const from = same > LONGEST_VALUE - LEAD ? same - LEAD : 0;
  return {
    check,
    message: clip(secrets.mask(message), LONGEST_MESSAGE),
    path: steps && clip(formatPath(maskAll(steps, secrets)), LONGEST_VALUE),
    expected: expected && clip(expected, LONGEST_VALUE, from),
    actual: actual && clip(actual, LONGEST_VALUE, from),
  };
}
