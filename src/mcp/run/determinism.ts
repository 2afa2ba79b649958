import { isObject, isPosition, type JsonObject, type Steps } from "../json-value.ts";
import type { Answer } from "../suite/answer.ts";
import { type Difference, differences } from "../suite/differences.ts";
import { ignoring, parsePath } from "../suite/paths.ts";
import type { CaseResult, CheckFailure, OnCase, Pass } from "./results.ts";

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
  const changes = byField(differences(one, other, []));
  return changes.length === 0 ? worse : { ...worse, status: "failed", failures: [...worse.failures, ...changes] };
}

/** A field that differs in many items of an array is named once, as `items.*.at`, so that it hides no other. */
function byField(found: readonly Difference[]): CheckFailure[] {
  const fields = new Map<string, { first: Difference; steps: Steps; count: number }>();
  for (const difference of found) {
    const steps = difference.steps.map((step) => (isPosition(step) ? "*" : step));
    const key = JSON.stringify(steps);
    const field = fields.get(key) ?? { first: difference, steps, count: 0 };
    fields.set(key, { ...field, count: field.count + 1 });
  }
  return [...fields.values()].map(({ first, steps, count }) => ({
    ...first,
    check: "determinism",
    steps: count > 1 ? steps : first.steps,
    message: `The two runs differ${count > 1 ? ` in ${count} items, such as this one` : ""}.`,
  }));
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
