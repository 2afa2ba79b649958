import { closest, distance } from "fastest-levenshtein";
import * as v from "valibot";
import { type ErrorCode, OfftapeError } from "../errors.ts";
import { discreet, excerpt, kindOf } from "./quote.ts";

const MOST_PROBLEMS_SHOWN = 5;
const MOST_STEPS_SHOWN = 16;

type Issue = v.BaseIssue<unknown>;

export interface Source {
  /** Leads the message: a file's path, or "the options". */
  readonly name: string;
  /** Ends the message: what to do. */
  readonly fix?: string;
  readonly code?: ErrorCode;
}

/** Checks `input`, or throws an error that names the source and the place and cause of each problem, but no value. */
export function validate<S extends v.GenericSchema>(schema: S, input: unknown, source: Source): v.InferOutput<S> {
  const result = v.safeParse(schema, input, { message: mismatch });
  if (result.success) return result.output;
  const lines = result.issues.slice(0, MOST_PROBLEMS_SHOWN).map((issue) => `  ${describe(issue)}`);
  const more = result.issues.length - lines.length;
  const message = [`${source.name} is not valid:`, ...lines, more > 0 && `  and ${more} more`, source.fix];
  throw new OfftapeError(source.code ?? "ERR_OFFTAPE_BAD_FILE", message.filter(Boolean).join("\n"));
}

/** For a problem that no schema can see, such as two parts that do not fit together. */
export function invalidAt(name: string, place: string, problem: string): OfftapeError {
  return new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${name} is not valid:\n  ${place}: ${discreet(problem)}`);
}

/** An object that allows only these keys, and answers a mistyped one with the key that was probably meant. */
export function closedObject<E extends v.ObjectEntries>(
  entries: E,
): v.StrictObjectSchema<E, v.ErrorMessage<v.StrictObjectIssue>> {
  return v.strictObject(entries, (issue): string => {
    if (issue.expected === "Object") return mismatch(issue);
    if (issue.expected !== "never") return "is missing";
    return `unknown key. ${suggest(String(issue.input), Object.keys(entries))}`;
  });
}

export function suggest(word: string, known: readonly string[]): string {
  const nearest = closest(word, known);
  const isNear = distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 3);
  return isNear ? `Did you mean "${nearest}"?` : `Use one of: ${known.join(", ")}.`;
}

/** Replaces valibot's own words, which quote the value. */
function mismatch({ kind, type, expected, input }: Issue): string {
  if (kind !== "schema") return `expected ${expected ?? type.replaceAll("_", " ")}`;
  if (input === undefined) return "is missing";
  if (expected === "never") return "is one item too many";
  const wanted = expected?.replace(/[()]/g, "").replaceAll(" | ", " or ");
  return `expected ${wanted?.replace("Object", "an object").replace("Array", "a list")}, found ${kindOf(input)}`;
}

function describe(issue: Issue, outer: readonly v.IssuePathItem[] = []): string {
  const path = [...outer, ...(issue.path ?? [])];
  // Of a union's choices, the one that got inside the value is the one that was meant.
  const inner = issue.type === "union" && issue.issues?.find((choice) => choice.path);
  if (inner) return describe(inner, path);
  const steps = path.map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${excerpt(String(key))}`));
  if (steps.length > MOST_STEPS_SHOWN) steps.splice(MOST_STEPS_SHOWN / 2, steps.length - MOST_STEPS_SHOWN, "…");
  return `${steps.join("").replace(/^\./, "") || "top level"}: ${discreet(issue.message)}`;
}
