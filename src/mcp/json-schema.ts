import { unescape as percentDecode } from "node:querystring";
import {
  dereference,
  type OutputUnit,
  type Schema,
  schemaArrayKeyword,
  schemaKeyword,
  schemaMapKeyword,
  validate,
} from "@cfworker/json-schema";
import { messageOf } from "../errors.ts";
import { isObject, type JsonObject, literalPattern, type Steps, valueAt } from "./json-value.ts";

export type JsonSchema = JsonObject | boolean;

/** One way in which a value breaks a schema. */
export interface Violation {
  /** Where in the value. */
  readonly steps: Steps;
  /** A sentence, such as `Instance does not have required property "city".` */
  readonly message: string;
  /** The keyword that failed, with its value: `{ maximum: 10 }`. Absent when the schema itself cannot be used. */
  readonly rule?: JsonObject;
}

/** Gives nothing for a valid value. A schema that cannot be used makes every value invalid, and says why. */
export type SchemaChecker = (value: unknown) => Violation[];

type Lookup = Record<string, Schema | boolean>;

/** These only say that a deeper keyword failed, and that keyword is reported too. */
const WRAPPERS = new Set(
  `$ref $dynamicRef $recursiveRef allOf if dependentSchemas properties patternProperties additionalProperties
  unevaluatedProperties items prefixItems additionalItems unevaluatedItems`.split(/\s+/),
);
/** When one of these fails, the failures of its branches are noise. */
const CHOICES = new Set(["anyOf", "oneOf", "contains", "propertyNames"]);

/** Checks by drafts 4, 7, 2019-09 or 2020-12, as `$schema` says, with one more keyword: `stringContains`. */
export function schemaChecker(schema: JsonSchema): SchemaChecker {
  let prepared: { root: Schema; lookup: Lookup } | undefined;
  return (value) => {
    try {
      if (!prepared) {
        const root = withoutStringContains(schema) as Schema;
        prepared = { root, lookup: dereference(root) };
      }
      const { root, lookup } = prepared;
      return causesAmong(validate(value, root, undefined, lookup, false).errors).map((error) =>
        violationOf(error, root, lookup),
      );
    } catch (error) {
      return [{ steps: [], message: `The schema cannot be used: ${messageOf(error).split("\n")[0]}` }];
    }
  };
}

/** The first `$ref` that leads to nothing inside `schema`. A check meets it only with a value that gets that far. */
export function danglingReference(schema: JsonSchema): string | undefined {
  const json = JSON.stringify(schema);
  if (!json.includes('"$ref"')) return undefined;
  const lookup: Lookup = dereference(JSON.parse(json));
  const inner = Object.values(lookup).filter((entry) => typeof entry === "object");
  return inner.find(({ __absolute_ref__: target }) => target !== undefined && !(target in lookup))?.$ref;
}

/** A copy of `schema` in which `change` has replaced each schema directly inside it. */
export function mapSubschemas(schema: JsonObject, change: (inner: unknown, steps: Steps) => unknown): JsonObject {
  const changed = (keyword: string, value: unknown): unknown => {
    if (Array.isArray(value)) {
      if (schemaArrayKeyword[keyword] !== true) return value;
      return value.map((inner, position) => change(inner, [keyword, String(position)]));
    }
    if (schemaKeyword[keyword] === true) return change(value, [keyword]);
    if (schemaMapKeyword[keyword] !== true || !isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, change(inner, [keyword, name])]));
  };
  return Object.fromEntries(Object.entries(schema).map(([keyword, value]) => [keyword, changed(keyword, value)]));
}

function withoutStringContains(schema: unknown): unknown {
  if (!isObject(schema)) return schema;
  const copy = mapSubschemas(schema, withoutStringContains);
  const { stringContains, allOf = [] } = copy;
  if (typeof stringContains !== "string") return copy;
  const asPattern = { pattern: literalPattern(stringContains), stringContains };
  // String keywords pass every other type, so without a `type` the check could not fail for an object.
  return { type: "string", ...copy, allOf: [...(allOf as unknown[]), asPattern] };
}

function causesAmong(errors: readonly OutputUnit[]): readonly OutputUnit[] {
  let choice: string | undefined;
  let isInChoice = false;
  const causes = errors.filter(({ keyword, keywordLocation }) => {
    // A `false` schema does not report its location: it belongs with the error before it.
    if (keyword === "false") return !isInChoice;
    isInChoice = choice !== undefined && keywordLocation.startsWith(`${choice}/`);
    if (isInChoice) return false;
    choice = CHOICES.has(keyword) ? keywordLocation : undefined;
    return !WRAPPERS.has(keyword);
  });
  return causes.length > 0 ? causes : errors;
}

function violationOf(error: OutputUnit, root: Schema, lookup: Lookup): Violation {
  const steps = stepsOf(error.instanceLocation);
  if (error.keyword === "false") return { steps, message: "The schema allows nothing here.", rule: {} };
  let owner: unknown = root;
  for (const step of stepsOf(error.keywordLocation).slice(0, -1)) {
    const target = step === "$ref" ? (owner as Schema | undefined)?.__absolute_ref__ : undefined;
    owner = target === undefined ? valueAt(owner, [step]) : lookup[target];
  }
  const stringContains = valueAt(owner, ["stringContains"]);
  if (error.keyword === "pattern" && stringContains !== undefined && valueAt(owner, ["allOf"]) === undefined) {
    return { steps, message: `String does not contain ${JSON.stringify(stringContains)}.`, rule: { stringContains } };
  }
  return { steps, message: error.error, rule: { [error.keyword]: valueAt(owner, [error.keyword]) } };
}

function stepsOf(pointer: string): Steps {
  const encoded = pointer.split("/").slice(1);
  return encoded.map((step) => percentDecode(step).replaceAll("~1", "/").replaceAll("~0", "~"));
}
