import type { Tool } from "@modelcontextprotocol/client";
import { type JsonObject, mapStrings } from "../json-value.ts";
import { namesUsedIn } from "../suite/saved.ts";
import type { SuiteFile } from "../suite/schema.ts";
import { rejectedInput } from "./rejected-input.ts";
import { validInput } from "./valid-input.ts";

type SuiteCase = SuiteFile["cases"][number];

export interface Generated {
  readonly cases: SuiteCase[];
  /** One line for each case that could not be made. */
  readonly gaps: readonly string[];
}

/** A case that lists the tools, then a valid call and a rejected one for each. */
export function casesFor(tools: readonly Tool[], mask: (text: string) => string): Generated {
  const listing: SuiteCase = {
    id: "tools",
    name: "Offers its tools",
    operation: { type: "listTools" },
    assertions: tools.map(({ name }) => ({ type: "toolExists", tool: name })),
  };
  // A schema's example can be a real key, or look like a reference to a saved value.
  const isUsable = (input: JsonObject): boolean =>
    JSON.stringify(mapStrings(input, mask)) === JSON.stringify(input) && namesUsedIn(input).length === 0;
  const parts = tools.map((tool) => casesForTool(tool, isUsable));
  return { cases: [listing, ...parts.flatMap(({ cases }) => cases)], gaps: parts.flatMap(({ gaps }) => gaps) };
}

function casesForTool(tool: Tool, isUsable: (input: JsonObject) => boolean): Generated {
  const { name, inputSchema, execution } = tool;
  if (execution?.taskSupport === "required")
    return { cases: [], gaps: [`${name} has no cases: it runs only as a task.`] };

  const cases: SuiteCase[] = [];
  const gaps: string[] = [];
  const call = (input: JsonObject): SuiteCase["operation"] => ({ type: "callTool", tool: name, input });

  const valid = validInput(inputSchema, isUsable);
  if ("problem" in valid) {
    gaps.push(`${name} needs a hand-written input. ${valid.problem}`);
  } else {
    const assertions = [{ type: "isError", expected: false }];
    cases.push({ id: `${name}-valid`, name: `${name} accepts a valid call`, operation: call(valid.input), assertions });
  }

  const rejected = rejectedInput(inputSchema, "input" in valid ? valid.input : {});
  if (rejected) {
    const operation = call(rejected.input);
    const assertions = [{ type: "isRejected" }];
    cases.push({ id: `${name}-rejected`, name: `${name} rejects a call ${rejected.flaw}`, operation, assertions });
  } else {
    gaps.push(`${name} has no rejected call: its schema has no field to get wrong.`);
  }
  return { cases, gaps };
}
