import * as v from "valibot";
import { closedObject } from "../../input/validate.ts";
import type { Connection, ListName } from "../client/connect.ts";
import { anyObject, type JsonObject } from "../json-value.ts";
import { type Answer, textAnswer, valueAnswer } from "./answer.ts";
import { exact, type Given, nonEmpty } from "./variants.ts";

interface Operation<Keys extends v.ObjectEntries = v.ObjectEntries> {
  readonly keys: Keys;
  /** Rejects with the client's error if the server gives no result. */
  perform(given: Given<Keys>, connection: Connection, timeout: number): Promise<Answer>;
}

const operation = <Keys extends v.ObjectEntries>(keys: Keys, perform: Operation<Keys>["perform"]): Operation =>
  ({ keys, perform }) as Operation;

const listing = (name: ListName): Operation =>
  operation({}, async (_, connection, timeout) => {
    const items = await connection.list(name, timeout);
    return valueAnswer("result", { [name]: items }, items);
  });

const textsOf = (parts: readonly object[]): string[] =>
  parts.flatMap((part) => ("text" in part && typeof part.text === "string" ? [part.text] : []));

const textInput = v.optional(v.record(v.string(), v.string()), {});

/** What a case can ask of a server, by `type`. */
export const OPERATIONS: Readonly<Record<string, Operation>> = {
  listTools: listing("tools"),
  listResources: listing("resources"),
  listResourceTemplates: listing("resourceTemplates"),
  listPrompts: listing("prompts"),

  callTool: operation(
    { tool: nonEmpty, input: v.optional(exact<JsonObject>(anyObject), {}) },
    async ({ tool, input }, connection, timeout) => {
      const result = await connection.callTool(tool, input, timeout);
      const kind = result.isError ? "toolError" : "result";
      const texts = textsOf(result.content);
      return texts.length === 0 && result.structuredContent !== undefined
        ? valueAnswer(kind, result, result.structuredContent)
        : textAnswer(kind, result, texts.join("\n"));
    },
  ),

  readResource: operation({ uri: nonEmpty }, async ({ uri }, { client }, timeout) => {
    const result = await client.readResource({ uri }, { timeout, cacheMode: "bypass" });
    return textAnswer("result", result, textsOf(result.contents).join("\n"));
  }),

  getPrompt: operation({ prompt: nonEmpty, input: textInput }, async ({ prompt, input }, { client }, timeout) => {
    const result = await client.getPrompt({ name: prompt, arguments: input }, { timeout });
    return textAnswer("result", result, textsOf(result.messages.map(({ content }) => content)).join("\n"));
  }),

  complete: operation(
    {
      ref: v.union(
        [closedObject({ prompt: nonEmpty }), closedObject({ uri: nonEmpty })],
        'expected { "prompt": NAME } or { "uri": TEMPLATE }',
      ),
      argument: nonEmpty,
      value: v.optional(v.string(), ""),
      input: textInput,
    },
    async ({ ref, argument, value, input }, { client }, timeout) => {
      const result = await client.complete(
        {
          ref: "prompt" in ref ? { type: "ref/prompt", name: ref.prompt } : { type: "ref/resource", uri: ref.uri },
          argument: { name: argument, value },
          context: { arguments: input },
        },
        { timeout },
      );
      return valueAnswer("result", result, result.completion.values);
    },
  ),
};
