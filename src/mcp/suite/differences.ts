import { isObject, type Steps, valueAt } from "../json-value.ts";

/** One field in which two values differ. A side that lacks the field is `undefined`. */
export interface Difference {
  readonly steps: Steps;
  readonly expected: unknown;
  readonly actual: unknown;
}

export interface Comparison {
  /** Whether `actual` may have more keys and items than `expected`, and its items in any order. */
  readonly subset?: boolean;
  /** Whether two values that are not identical count as equal. */
  readonly accepts?: (expected: unknown, actual: unknown) => boolean;
}

/** The deepest fields in which two JSON values differ. `steps` is where the two values stand. */
export function differences(expected: unknown, actual: unknown, steps: Steps, how: Comparison = {}): Difference[] {
  if (expected === actual || how.accepts?.(expected, actual)) return [];
  const areArrays = Array.isArray(expected) && Array.isArray(actual);
  if (areArrays && how.subset) {
    return hasAll(expected, actual, how) ? [] : [{ steps, expected, actual }];
  }
  if (!areArrays && !(isObject(expected) && isObject(actual))) return [{ steps, expected, actual }];
  const keys = new Set([...Object.keys(expected), ...(how.subset ? [] : Object.keys(actual))]);
  return [...keys].flatMap((key) =>
    differences(valueAt(expected, [key]), valueAt(actual, [key]), [...steps, key], how),
  );
}

function hasAll(wanted: readonly unknown[], items: readonly unknown[], how: Comparison): boolean {
  return wanted.every((part) => items.some((item) => differences(part, item, [], how).length === 0));
}
