import * as v from "valibot";
import { messageOf } from "../../errors.ts";
import { suggest } from "../../input/validate.ts";
import { danglingReference, type JsonSchema, mapSubschemas } from "../json-schema.ts";
import { isObject, type Steps } from "../json-value.ts";

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

const typeOf = (value: unknown): string => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);

/** The keywords, under the types that their values may have. */
const KEYWORDS_BY_TYPES: Readonly<Record<string, string>> = {
  "object or boolean": `additionalItems additionalProperties contains contentSchema else if not propertyNames then
    unevaluatedItems unevaluatedProperties`,
  "object or boolean or array": "items",
  object: "$defs $vocabulary definitions dependencies dependentRequired dependentSchemas patternProperties properties",
  array: "allOf anyOf enum examples oneOf prefixItems required",
  number: `maxContains maximum maxItems maxLength maxProperties minContains minimum minItems minLength minProperties
    multipleOf`,
  "number or boolean": "exclusiveMaximum exclusiveMinimum",
  boolean: "$recursiveAnchor deprecated readOnly uniqueItems writeOnly",
  string: `$anchor $comment $dynamicAnchor $dynamicRef $id $recursiveRef $ref $schema contentEncoding contentMediaType
    description format id pattern stringContains title`,
  "string or array": "type",
  [TYPES.join(" or ")]: "const default example discriminator enumNames markdownDescription nullable",
};

const KEYWORDS = new Map(
  Object.entries(KEYWORDS_BY_TYPES).flatMap(([types, names]) => names.split(/\s+/).map((name) => [name, types])),
);

export function patternMistake(pattern: string, flags?: string): string | undefined {
  try {
    new RegExp(pattern, flags);
  } catch (error) {
    return `${messageOf(error)}.`;
  }
}

function keywordMistake(keyword: string, value: unknown): string | undefined {
  if (keyword.startsWith("x-")) return undefined;
  const types = KEYWORDS.get(keyword);
  if (!types) {
    const advice = suggest(keyword, [...KEYWORDS.keys()]);
    return `unknown keyword. ${advice.startsWith("Did") ? advice : 'A field belongs under "properties".'}`;
  }
  if (!types.includes(typeOf(value))) return `expected ${types}, found ${typeOf(value)}`;
  if (keyword === "pattern") return patternMistake(value as string, "u");
  const stranger = keyword === "type" ? [value].flat().find((type) => !TYPES.includes(type as string)) : undefined;
  return stranger === undefined ? undefined : `unknown type. ${suggest(String(stranger), TYPES)}`;
}

function checkSchema(schema: unknown, steps: Steps, report: (steps: Steps, message: string) => void): void {
  if (!isObject(schema)) {
    const isListOfNames = Array.isArray(schema) && steps.at(-2) === "dependencies";
    if (typeof schema !== "boolean" && !isListOfNames) report(steps, `expected a schema, found ${typeOf(schema)}`);
    return;
  }
  for (const [keyword, value] of Object.entries(schema)) {
    const mistake = keywordMistake(keyword, value);
    if (mistake) report([...steps, keyword], mistake);
    else mapSubschemas({ [keyword]: value }, (inner, more) => checkSchema(inner, [...steps, ...more], report));
  }
}

function referenceMistake(schema: JsonSchema): string | undefined {
  try {
    const reference = danglingReference(schema);
    return reference && `"$ref": "${reference}" leads nowhere. Point it at a part of this schema.`;
  } catch (error) {
    return messageOf(error);
  }
}

/** A JSON Schema that a person wrote. Validators skip what they do not know, so a typo would pass every value. */
export const writtenSchema = v.pipe(
  v.any(),
  v.rawCheck(({ dataset: { value }, addIssue }) =>
    checkSchema(value, [], (steps, message) => {
      const [first, ...rest] = steps.map(
        (key) => ({ type: "unknown", origin: "value", input: value, key, value }) as const,
      );
      addIssue({ message, path: first && [first, ...rest] });
    }),
  ),
  v.rawCheck(({ dataset: { value, issues }, addIssue }) => {
    const message = issues ? undefined : referenceMistake(value);
    if (message) addIssue({ message });
  }),
  v.metadata({ type: ["object", "boolean"] }),
) as v.GenericSchema<JsonSchema>;
