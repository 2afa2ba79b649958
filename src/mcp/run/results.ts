import type { Miss, Summary } from "../../engine/summary.ts";
import type { ServerOutput } from "../client/server.ts";
import type { Answer, Failure } from "../suite/answer.ts";
import type { Case, Suite } from "../suite/suite.ts";

// Everything here may hold secrets. Only ../report/shown.ts turns it into what is printed.

export interface CheckFailure extends Failure {
  /** An assertion's type, or what else failed: `timeout`, `server`, `operation`, `outputSchema`, `save`, `determinism`. */
  readonly check: string;
}

export interface CaseResult {
  readonly case: Case;
  readonly status: "passed" | "failed" | "skipped";
  readonly durationMs: number;
  readonly failures: readonly CheckFailure[];
  readonly misses: readonly Miss[];
  /** Why it was skipped. */
  readonly reason?: string;
  /** What the server printed during a case that failed. */
  readonly output?: ServerOutput;
  /** Kept only to compare two runs. */
  readonly answer?: Answer;
}

export type OnCase = (result: CaseResult) => void;

export interface ServerInfo {
  readonly name?: string;
  readonly version?: string;
  readonly protocol?: string;
}

/** One run of the cases on one server. */
export interface Pass {
  readonly results: readonly CaseResult[];
  readonly server?: ServerInfo;
  readonly tools: readonly string[];
  /** Why the run failed outside any case. */
  readonly problems: readonly string[];
  readonly notices: readonly string[];
  /** The server's last lines, if a problem or a notice is about it. */
  readonly output?: ServerOutput;
}

export interface RunResult extends Pass {
  readonly suite: Suite;
  readonly passed: boolean;
  readonly durationMs: number;
  readonly session?: Summary;
}

export const INTERRUPTED = "the run was interrupted";

export function skipped(testCase: Case, reason: string): CaseResult {
  return { case: testCase, status: "skipped", durationMs: 0, failures: [], misses: [], reason };
}

/** A pass in which none of these cases ran. */
export function unrun(cases: readonly Case[], reason: string, onCase: OnCase): Pass {
  const results = cases.map((testCase) => skipped(testCase, reason));
  results.forEach(onCase);
  return { results, tools: [], problems: [], notices: [] };
}

export function isSound({ results, problems }: Pass): boolean {
  return problems.length === 0 && results.every(({ status }) => status === "passed");
}
