import type { CallToolResult } from "@modelcontextprotocol/server";
import type { JsonObject } from "../json-value.ts";
import { keyOf, type MockTool } from "./definition.ts";
import type { WrittenResponse } from "./schema.ts";

const MOST_LINES = 20;

/** Equal `args` come before the schema, so that a definition can say how a tool answers one bad input. */
export function answer(tool: MockTool, args: JsonObject): CallToolResult {
  const { listing, responses, checkInput } = tool;
  const key = keyOf(args);
  const exact = responses.get(key);
  if (exact) return resultOf(exact, tool);

  const violations = checkInput(args).map(({ steps, message }) => `${["input", ...steps].join(".")}: ${message}`);
  if (violations.length > 0) return failure(`Invalid input for ${listing.name}:`, violations);

  const fallback = responses.get(undefined);
  if (fallback) return resultOf(fallback, tool);
  const defined = [...responses.keys()] as string[];
  const known = defined.length > 0 ? "It has responses for:" : 'Add one to "responses".';
  return failure(`The mock has no response for ${listing.name} with ${key}. ${known}`, defined);
}

function resultOf({ result, isError }: WrittenResponse, { listing }: MockTool): CallToolResult {
  const text = typeof result === "string" ? result : JSON.stringify(result);
  const content = [{ type: "text" as const, text }];
  if (isError) return { content, isError };
  // Clients refuse a result without structured content from a tool that declares its output.
  return listing.outputSchema ? { content, structuredContent: result } : { content };
}

function failure(heading: string, lines: readonly string[]): CallToolResult {
  const shown =
    lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), `and ${lines.length - MOST_LINES} more`] : lines;
  return { content: [{ type: "text", text: [heading, ...shown].join("\n  ") }], isError: true };
}
