import { isObject, type JsonObject } from "../json-value.ts";
import type { Answer } from "../suite/answer.ts";
import { differences } from "../suite/differences.ts";
import { ignoring, parsePath } from "../suite/paths.ts";
import type { CaseResult, OnCase, Pass } from "./results.ts";

/** Runs the suite twice. A case is reported once, after its second run, and passes if both runs did and agree. */
export async function runTwice(runOnce: (onCase: OnCase) => Promise<Pass>, onCase: OnCase): Promise<Pass> {
  const first = await runOnce(() => {});
  if (first.problems.length > 0) {
    first.results.forEach(onCase);
    return first;
  }
  const results: CaseResult[] = [];
  const second = await runOnce((again) => {
    const result = compared(first.results[results.length] as CaseResult, again);
    results.push(result);
    onCase(result);
  });
  return { ...second, results };
}

function compared(first: CaseResult, second: CaseResult): CaseResult {
  const worse = [first, second].find(({ status }) => status === "failed") ?? (first.reason ? first : second);
  if (!first.answer || !second.answer) return worse;
  const ignore = first.case.ignore.map(parsePath);
  const [one, other] = [first.answer, second.answer].map((answer) => ignoring(fieldsOf(answer), ignore));
  const message = "The second run gave another value than the first.";
  const changes = differences(one, other, []).map((difference) => ({ check: "determinism", message, ...difference }));
  return changes.length === 0 ? worse : { ...worse, status: "failed", failures: [...worse.failures, ...changes] };
}

/** The body, and what else the result holds, so that each difference is named once and one ignored path covers it. */
function fieldsOf({ $body, $result, roundedBody }: Answer): JsonObject {
  const isCopyOfBody = (value: unknown): boolean => differences(roundedBody, value, []).length === 0;
  const rest = Object.entries($result).filter(([, value]) => !isCopyOfBody(value));
  const without = (part: unknown): unknown => (isObject(part) && "text" in part ? { ...part, text: undefined } : part);
  const textless = (item: unknown): unknown =>
    isObject(item) && "content" in item ? { ...item, content: without(item.content) } : without(item);
  const parts = rest.map(([key, value]) => [key, Array.isArray(value) ? value.map(textless) : value]);
  return { $body, $result: Object.fromEntries(parts) };
}
