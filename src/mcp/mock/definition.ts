import { readDocument } from "../../input/document.ts";
import { invalidAt, suggest, validate } from "../../input/validate.ts";
import { type SchemaChecker, schemaChecker } from "../json-schema.ts";
import { isObject, type JsonObject } from "../json-value.ts";
import { mockSchema, type WrittenResponse, type WrittenTool } from "./schema.ts";

export interface MockTool {
  /** As clients see it. */
  readonly listing: WrittenTool;
  readonly checkInput: SchemaChecker;
  /** By `keyOf` their `args`. The response without `args` is under `undefined`. */
  readonly responses: Map<string | undefined, WrittenResponse>;
}

export interface Definition {
  readonly name: string;
  readonly tools: ReadonlyMap<string, MockTool>;
}

/** The same text for equal arguments, whatever the order of their keys. */
export function keyOf(args: JsonObject): string {
  return JSON.stringify(args, (_, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}

export function noSuchTool(name: string, tools: Definition["tools"]): string {
  return `no tool is named "${name}". ${tools.size > 0 ? suggest(name, [...tools.keys()]) : 'Add it to "tools".'}`;
}

/** Reads a mock definition, and checks what its schema cannot: how its parts fit together. */
export function readDefinition(path: string): Definition {
  const file = validate(mockSchema, readDocument(path, "mock definition"), { name: path });
  const refuse = (place: string, problem: string): never => {
    throw invalidAt(path, place, problem);
  };

  const tools = new Map<string, MockTool>();
  for (const [position, listing] of file.tools.entries()) {
    const { name, inputSchema } = listing;
    if (tools.has(name)) refuse(`tools[${position}].name`, `an earlier tool is also "${name}". Keep one of them.`);
    tools.set(name, { listing, checkInput: schemaChecker(inputSchema), responses: new Map() });
  }

  for (const [position, response] of file.responses.entries()) {
    const { responses } =
      tools.get(response.tool) ?? refuse(`responses[${position}].tool`, noSuchTool(response.tool, tools));
    const key = response.args && keyOf(response.args);
    const earlier = responses.get(key);
    if (earlier) {
      const rival = `responses[${file.responses.indexOf(earlier)}]`;
      refuse(`responses[${position}]`, `${rival} has the same tool and args, so this would never answer. Keep one.`);
    }
    responses.set(key, response);
  }
  return { name: file.name, tools };
}
