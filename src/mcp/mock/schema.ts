import * as v from "valibot";
import { closedObject } from "../../input/validate.ts";
import { anyObject, type JsonObject, valueAt } from "../json-value.ts";
import { exact, nonEmpty } from "../suite/variants.ts";
import { writtenSchema } from "../suite/written-schema.ts";

const text = v.optional(v.string());
const flag = v.optional(v.boolean());

const inputSchema = v.pipe(
  writtenSchema,
  v.check((schema) => valueAt(schema, ["type"]) === "object", 'needs "type": "object", as every MCP tool does'),
) as v.GenericSchema<JsonObject>;

const outputSchema = v.pipe(
  writtenSchema,
  v.check((schema) => typeof schema === "object", "expected an object"),
) as v.GenericSchema<JsonObject>;

/** Has every key of a listed tool, so that a real server's list can be pasted in. */
const toolSchema = closedObject({
  name: nonEmpty,
  title: text,
  description: text,
  inputSchema: v.optional(inputSchema, { type: "object" }),
  outputSchema: v.optional(outputSchema),
  annotations: v.optional(
    closedObject({ title: text, readOnlyHint: flag, destructiveHint: flag, idempotentHint: flag, openWorldHint: flag }),
  ),
  execution: v.optional(closedObject({ taskSupport: v.optional(v.picklist(["forbidden", "optional", "required"])) })),
  icons: v.optional(v.array(v.looseObject({ src: v.string() }))),
  _meta: v.optional(anyObject),
});

const responseSchema = closedObject({
  tool: nonEmpty,
  args: v.optional(exact(anyObject)),
  result: exact(v.unknown()),
  isError: flag,
});

export const mockSchema = closedObject({
  $schema: text,
  name: v.optional(nonEmpty, "offtape-mock"),
  tools: v.array(toolSchema),
  responses: v.optional(v.array(responseSchema), []),
});

export type WrittenTool = v.InferOutput<typeof toolSchema>;
export type WrittenResponse = v.InferOutput<typeof responseSchema>;
