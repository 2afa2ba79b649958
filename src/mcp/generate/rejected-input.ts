import { schemaChecker } from "../json-schema.ts";
import { isObject, type JsonObject, valueAt } from "../json-value.ts";

/** Lenient servers turn "1" into 1 and 1 into "1", but none makes a number or a list out of these. */
const WRONG_VALUES: readonly unknown[] = [{ unexpected: true }, "unexpected"];

export interface RejectedInput {
  readonly input: JsonObject;
  /** Completes "rejects a call". */
  readonly flaw: string;
}

/**
 * `valid` with one flaw that `schema` forbids, if it forbids any. An extra field is never the flaw: many servers
 * declare `additionalProperties: false` and then drop extra fields without a word.
 */
export function rejectedInput(schema: JsonObject, valid: JsonObject): RejectedInput | undefined {
  const properties = isObject(schema.properties) ? schema.properties : {};
  // A server fills in a default, and takes absence for one of the values of a field that has no type.
  const isNeeded = (name: string): boolean => {
    const property = valueAt(properties, [name]);
    const hasType = ["type", "enum", "$ref", "anyOf", "oneOf"].some((keyword) => valueAt(property, [keyword]));
    return hasType && valueAt(property, ["default"]) === undefined;
  };
  const without = (name: string): RejectedInput => {
    const { [name]: _, ...input } = valid;
    return { input, flaw: `without ${name}` };
  };
  const mistyped = (name: string): RejectedInput[] =>
    WRONG_VALUES.map((value) => ({ input: { ...valid, [name]: value }, flaw: `whose ${name} has the wrong type` }));

  const names = [...new Set([...Object.keys(valid), ...Object.keys(properties)])];
  const required = [schema.required ?? Object.keys(valid)].flat().map(String);
  const candidates = [...required.filter(isNeeded).map(without), ...names.flatMap(mistyped), ...required.map(without)];
  const check = schemaChecker(schema);
  // A violation without a rule is a schema that cannot be used, which says nothing about the input.
  return candidates.find(({ input }) => check(input).some(({ rule }) => rule));
}
