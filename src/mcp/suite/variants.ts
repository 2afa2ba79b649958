import * as v from "valibot";
import { excerpt, kindOf } from "../../input/quote.ts";
import { closedObject, suggest } from "../../input/validate.ts";
import { isObject, type JsonObject } from "../json-value.ts";

/** An operation or an assertion. Its table's row for `type` has checked the other keys. */
export interface Variant extends JsonObject {
  readonly type: string;
}

/** The schema of an object whose `type` names a row of `table`, and whose other keys are that row's. */
export function variantOf(
  table: Readonly<Record<string, { readonly keys: v.ObjectEntries }>>,
): v.GenericSchema<Variant> {
  const types = Object.keys(table);
  const options = Object.entries(table).map(([type, { keys }]) => closedObject({ type: v.literal(type), ...keys }));
  return v.variant("type", options, ({ input, path }): string => {
    if (!path) return `expected an object, found ${kindOf(input)}`;
    if (input === undefined) return `is missing. Use one of: ${types.join(", ")}.`;
    if (typeof input !== "string") return `expected string, found ${kindOf(input)}`;
    return `unknown type "${excerpt(input)}". ${suggest(input, types)}`;
  }) as v.GenericSchema<Variant>;
}

/** The value that a row's keys describe. */
export type Given<Keys extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Keys, undefined>>;

export const nonEmpty = v.pipe(v.string(), v.minLength(1, "cannot be empty"));

function hasRoundedInteger(value: unknown): boolean {
  // From 1e21 on, a number is written with an exponent and nobody expects all its digits.
  if (typeof value === "number")
    return !Number.isSafeInteger(value) && Math.abs(value) > 2 ** 52 && Math.abs(value) < 1e21;
  return (Array.isArray(value) || isObject(value)) && Object.values(value).some(hasRoundedInteger);
}

/** Refuses an integer that reading the file has rounded, since the suite would send or expect another one. */
export function exact<T>(schema: v.GenericSchema<T>): v.GenericSchema<T> {
  const message = "holds an integer too long to read exactly. Write it as a string.";
  return v.pipe(
    schema,
    v.check((value) => !hasRoundedInteger(value), message),
  );
}
