import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { newKey, roundTrip, WAYS } from "./round-trip.ts";

const WORDS = ["Hello", ", ", "세계", "!"];

async function sendEvents(response, events) {
  response.setHeader("content-type", "text/event-stream");
  for (const event of events) {
    response.write(`${event}\n\n`);
    await nextTurn();
  }
  response.end();
}

describe.each(WAYS)("with %s", (way) => {
  test("openai streams a completion and uploads a file", async () => {
    const usage = { prompt_tokens: 9, completion_tokens: 4, total_tokens: 13 };
    const choiceOf = (token) => ({
      index: 0,
      delta: { content: token },
      logprobs: { content: [{ token, logprob: -1 }] },
    });
    const chunks = [
      ...WORDS.map((word) => ({ id: "c1", choices: [choiceOf(word)] })),
      { id: "c1", choices: [], usage },
    ];
    const api = await origin(({ url }, response) => {
      if (url === "/v1/files") return { id: "file-1", bytes: 8 };
      return sendEvents(response, [...chunks.map((chunk) => `data: ${JSON.stringify(chunk)}`), "data: [DONE]"]);
    });

    const keys = () => ({ OPENAI_API_KEY: newKey("sk-proj-") });
    const { live, miss } = await roundTrip({ program: "openai", way, api, keys });

    expect(live).toEqual({ chunks, file: { id: "file-1", bytes: 8 } });
    expect(miss).toMatch(/body\.messages\.0\.content/);
  });

  test("@anthropic-ai/sdk streams a message", async () => {
    const events = [
      { type: "message_start", message: { id: "m1", role: "assistant", content: [], usage: { input_tokens: 9 } } },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      ...WORDS.map((text) => ({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } })),
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 4 } },
      { type: "message_stop" },
    ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}`);
    const api = await origin((_, response) => sendEvents(response, events));

    const keys = () => ({ ANTHROPIC_API_KEY: newKey("sk-ant-api03-", 90) });
    const { live, miss } = await roundTrip({ program: "anthropic", way, api, keys });

    expect(live).toMatchObject({ deltas: WORDS, usage: { input_tokens: 9, output_tokens: 4 } });
    expect(miss).toMatch(/body\.messages\.0\.content/);
  });
});
