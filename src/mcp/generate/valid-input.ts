import { generateSync, type JsonSchema as SamplerSchema } from "json-schema-faker";
import { messageOf } from "../../errors.ts";
import { mapSubschemas, schemaChecker } from "../json-schema.ts";
import { isObject, type JsonObject } from "../json-value.ts";

const SEEDS = 30;
/** The sampler would spend all memory on a schema that asks for a billion items. */
const LARGEST_SIZE = 10_000;
const HEADROOM = 64;

/** Every name and address here is reserved for examples, so a tool that is given one reaches nobody. */
const FORMATS: Readonly<Record<string, string>> = {
  "date-time": "2026-01-15T12:00:00Z",
  date: "2026-01-15",
  time: "12:00:00Z",
  duration: "PT1H",
  email: "user@example.test",
  "idn-email": "user@example.test",
  hostname: "example.test",
  "idn-hostname": "example.test",
  ipv4: "192.0.2.1",
  ipv6: "2001:db8::1",
  uri: "https://example.test/",
  "uri-reference": "https://example.test/",
  iri: "https://example.test/",
  url: "https://example.test/",
  uuid: "00000000-0000-4000-8000-000000000001",
  byte: "ZXhhbXBsZQ==",
  base64: "ZXhhbXBsZQ==",
};

export type Sample = { readonly input: JsonObject } | { readonly problem: string };

/** An input with only the required fields, checked against `schema`. The same schema always gives the same one. */
export function validInput(schema: JsonObject, isUsable: (input: JsonObject) => boolean): Sample {
  const check = schemaChecker(schema);
  let problem: string | undefined;
  // Plain values read best. Random ones get past what plain ones cannot, such as a `oneOf` whose branches overlap.
  for (const isPlain of [true, false]) {
    for (let seed = 1; seed <= SEEDS; seed++) {
      try {
        const input = sample(schema, seed, isPlain);
        const [violation] = check(input);
        if (!violation && isObject(input) && isUsable(input)) return { input };
        if (violation) problem ??= `${["input", ...violation.steps].join(".")}: ${violation.message}`;
      } catch (error) {
        problem ??= messageOf(error);
      }
    }
  }
  return { problem: problem ?? "Its schema allows only values that cannot go into a suite." };
}

function sample(schema: JsonObject, seed: number, isPlain: boolean): unknown {
  const value = generateSync(forSampler(schema, isPlain) as SamplerSchema, {
    seed,
    optionalsProbability: 0,
    maxDepth: 20,
    maxDefaultItems: 1,
    formats: Object.fromEntries(Object.entries(FORMATS).map(([format, text]) => [format, () => text])),
  });
  // What is checked has to be what the file will hold.
  return JSON.parse(JSON.stringify(value));
}

/** The fewest items, fields or characters that this one level of a schema asks for. */
function leastSizeOf({ minItems, minContains, minProperties, minLength, pattern }: JsonObject): number {
  const repeats = String(pattern).match(/(?<=\{)\d+/g) ?? [];
  return Math.max(1, ...[minItems, minContains, minProperties, minLength, ...repeats].map((size) => Number(size) || 0));
}

/** `copies` is how many times the levels above repeat this one. */
function forSampler(schema: unknown, isPlain: boolean, copies = 1): unknown {
  if (!isObject(schema)) return schema;
  const size = copies * leastSizeOf(schema);
  if (size > LARGEST_SIZE) throw new Error(`Its schema asks for over ${LARGEST_SIZE} items or characters.`);
  const plain = isPlain ? plainValueOf(schema) : undefined;
  const needsVariety = schema.uniqueItems === true && Number(schema.minItems) > 1;
  const copy = { ...mapSubschemas(schema, (inner) => forSampler(inner, isPlain && !needsVariety, size)) };
  if (plain !== undefined) copy.const = plain;
  // The sampler may go right up to an upper bound, and some schemas give 2 ** 31 for "no limit".
  for (const keyword of ["maxItems", "maxLength", "maxProperties"]) {
    if (keyword in copy) copy[keyword] = Math.min(Number(copy[keyword]), leastSizeOf(schema) + HEADROOM);
  }
  // It knows tuples only in the spelling of draft 2020-12.
  if (Array.isArray(copy.items)) return { ...copy, prefixItems: copy.items, items: copy.additionalItems };
  if (!isPlain || copy.type !== "array" || copy.prefixItems || copy.maxItems === 0) return copy;
  // Never none: many tools refuse an empty list that their schema allows.
  return { ...copy, minItems: leastSizeOf(schema), maxItems: leastSizeOf(schema) };
}

/** What a person would write: the schema's own example or default, or else the simplest value that fits. */
function plainValueOf(schema: JsonObject): unknown {
  const { examples, example, format, minLength, maxLength, minimum, maximum } = schema;
  const step = Number(schema.multipleOf ?? 1);
  const firstStepAbove = (bound: unknown): number => (Math.floor(Number(bound) / step) + 1) * step;
  const text = "example".padEnd(Number(minLength ?? 0), "x").slice(0, maxLength as number | undefined);
  const byType: Record<string, unknown[]> = {
    string: typeof format === "string" ? [FORMATS[format]] : [text],
    number: [step, 0, minimum, firstStepAbove(minimum ?? schema.exclusiveMinimum), maximum, 0.5],
    boolean: [false],
  };
  const types = [schema.type].flat().map((type) => (type === "integer" ? "number" : String(type)));
  const isFree = Object.keys(schema).every((keyword) => keyword === "description" || keyword === "title");
  const candidates = [
    ...(Array.isArray(examples) ? examples : []),
    example,
    // A default that holds text can be a key from the server's own configuration.
    typeof schema.default === "number" || typeof schema.default === "boolean" ? schema.default : undefined,
    ...(Array.isArray(schema.enum) ? schema.enum : []),
    ...types.flatMap((type) => byType[type] ?? []),
    ...[schema.anyOf, schema.oneOf].flat().filter(isObject).map(plainValueOf),
    isFree ? text : undefined,
  ];
  const check = schemaChecker(schema);
  return candidates.find((value) => value != null && !Number.isNaN(value) && check(value).length === 0);
}
