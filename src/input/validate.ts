import { closest, distance } from "fastest-levenshtein";
import * as v from "valibot";
import { type ErrorCode, OfftapeError } from "../errors.ts";

const MOST_PROBLEMS_SHOWN = 5;

export interface Source {
  /** Leads the message: a file's path, or "the options". */
  readonly name: string;
  /** Ends the message: what to do. */
  readonly fix?: string;
  readonly code?: ErrorCode;
}

/** Checks `input`, or throws an error that names the source and the place and cause of each problem. */
export function validate<S extends v.GenericSchema>(schema: S, input: unknown, source: Source): v.InferOutput<S> {
  const result = v.safeParse(schema, input);
  if (result.success) return result.output;
  const lines = result.issues.slice(0, MOST_PROBLEMS_SHOWN).map((issue) => `  ${describe(issue)}`);
  const more = result.issues.length - lines.length;
  const message = [`${source.name} is not valid:`, ...lines, more > 0 && `  and ${more} more`, source.fix];
  throw new OfftapeError(source.code ?? "ERR_OFFTAPE_BAD_FILE", message.filter(Boolean).join("\n"));
}

/** An object that allows only these keys, and answers a mistyped one with the key that was probably meant. */
export function closedObject<E extends v.ObjectEntries>(
  entries: E,
): v.StrictObjectSchema<E, v.ErrorMessage<v.StrictObjectIssue>> {
  return v.strictObject(entries, (issue): string => {
    if (issue.expected === "Object") return `expected an object, found ${issue.received}`;
    if (issue.expected !== "never") return "is missing";
    return `unknown key. ${suggest(String(issue.input), Object.keys(entries))}`;
  });
}

export function suggest(word: string, known: readonly string[]): string {
  const nearest = closest(word, known);
  const isNear = distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 3);
  return isNear ? `Did you mean "${nearest}"?` : `Use one of: ${known.join(", ")}.`;
}

function describe(issue: v.BaseIssue<unknown>): string {
  const steps = (issue.path ?? []).map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  const place = steps.join("").replace(/^\./, "") || "top level";
  return `${place}: ${issue.message.replace(/^Invalid \w+: Expected (.*) but received /, "expected $1, found ")}`;
}
