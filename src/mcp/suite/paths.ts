import * as v from "valibot";
import { excerpt } from "../../input/quote.ts";
import { isObject, type Steps } from "../json-value.ts";

/** A path starts at the body, unless it starts with one of the other roots. */
const ROOTS = ["$body", "$result", "$text"] as const;
export const BODY: Steps = ["$body"];

const STEP = /(?:^|\.)([^.[\]]+)|\[(\d+|\*)\]|\[("(?:[^"\\]|\\.)*")\]/gy;
const PLAIN_STEP = /^[^.[\]"\s]+$/;

/** Reads `items.0.name`, `items[0].name` or `headers["x.y"]`. The first step of the result is its root. */
export function parsePath(path = ""): Steps {
  const found = [...path.matchAll(STEP)];
  if (found.map(([written]) => written).join("") !== path) throw new Error("not a path");
  const steps: string[] = found.map(([, name, position, quoted]) => name ?? position ?? JSON.parse(quoted as string));
  const first = found[0]?.[1];
  // JSONPath's name for the root.
  if (first === "$") return [...BODY, ...steps.slice(1)];
  return ROOTS.some((root) => root === first) ? steps : [...BODY, ...steps];
}

/** As a suite would spell it, so that it can be copied from a report. */
export function formatPath(steps: Steps): string {
  const isPlain = steps[0] === BODY[0] && steps.length > 1 && !steps[1]?.startsWith("$");
  const written = steps.map((step) => (PLAIN_STEP.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`));
  return written
    .slice(isPlain ? 1 : 0)
    .join("")
    .replace(/^\./, "");
}

function isPath(path: string): boolean {
  try {
    return parsePath(path).length > 0;
  } catch {
    return false;
  }
}

export const pathSchema = v.pipe(
  v.string(),
  v.check(isPath, (issue) => `"${excerpt(issue.input)}" is not a path. Write it like items.0.name or headers["x.y"].`),
);

export const IGNORED = "[ignored]";

/** A copy of `value` with `[ignored]` at each of these paths. The step `*` is any key or position. */
export function ignoring(value: unknown, paths: readonly Steps[]): unknown {
  if (paths.length === 0) return value;
  if (paths.some((steps) => steps.length === 0)) return IGNORED;
  const inside = (item: unknown, key: string | number): unknown =>
    ignoring(
      item,
      paths.filter(([first]) => first === "*" || first === String(key)).map((steps) => steps.slice(1)),
    );
  if (Array.isArray(value)) return value.map(inside);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inside(item, key)]));
}
