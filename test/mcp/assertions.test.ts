import { expect, test } from "vitest";
import { apis, call, project } from "./runner.ts";

const body = { city: "Seoul", tempC: 21, "a.b": 1, tags: ["dry", "mild"], days: [{ high: 25, low: 9 }, { high: 19 }] };
const on = (assertion, text = JSON.stringify(body)) => call("", "echo", { text }, [assertion]);
const raw = (result, ...assertions) => call("", "raw", { result }, assertions);
const operation = (given, ...assertions) => ({ operation: given, assertions });
const toolError = { content: [{ type: "text", text: "no luck" }], isError: true };
const refused = (...assertions) => call("", "refuse", { code: -32001, message: "Not today" }, assertions);
const schema = (given, path?) => ({ type: "bodyMatchesSchema", schema: given, path });
const longId = '{"id":12345678901234567890}';

/** Runs all rows in one suite. A row is a case and, if it has to fail, its first failure. */
async function check(rows, files = {}) {
  const { by, status } = await project(
    Object.entries(rows).map(([id, [given]]) => ({ ...given, id })),
    files,
  ).json();
  for (const [id, [, failure]] of Object.entries(rows)) {
    if (failure) expect.soft(by[id], id).toMatchObject({ status: "failed", failures: [failure] });
    else expect.soft(by[id], id).toMatchObject({ status: "passed", failures: [] });
  }
  expect(status).toBe(1);
}

test("each assertion passes what it should, and names what it fails", () =>
  check({
    "equals the body": [on({ type: "equals", expected: body })],
    "equals at a path": [on({ type: "equals", path: "days[1].high", expected: 19 })],
    "equals at a JSONPath": [on({ type: "equals", path: '$["a.b"]', expected: 1 })],
    "equals names the deepest field": [
      on({ type: "equals", path: "days", expected: [{ high: 25, low: 8 }, { high: 19 }] }),
      { check: "equals", path: "days.0.low", expected: "8", actual: "9" },
    ],
    "equals sees an extra field": [
      on({ type: "equals", path: "days.0", expected: { high: 25 } }),
      { path: "days.0.low", expected: "nothing", actual: "9" },
    ],
    "null is not a missing field": [on({ type: "equals", path: "wind", expected: null }), { actual: "nothing" }],
    "a path does not reach the prototype": [
      on({ type: "matches", path: "constructor", pattern: "." }),
      { actual: "nothing" },
    ],
    "text that is a number stays text": [on({ type: "equals", expected: 5 }, "5"), { path: "$body", actual: '"5"' }],
    "a long integer keeps its digits": [on({ type: "equals", path: "id", expected: "12345678901234567890" }, longId)],
    "and differs from its neighbour": [
      on({ type: "equals", path: "id", expected: "12345678901234567891" }, longId),
      { path: "id" },
    ],
    "and is an integer to a schema": [on(schema({ type: "integer" }, "id"), longId)],
    "contains text": [on({ type: "contains", expected: '"tempC":21' })],
    "contains text that was escaped": [on({ type: "contains", expected: "café" }, '{"a": "caf\\u00e9"}')],
    "counts items": [on({ type: "equals", path: "days.length", expected: 2 })],
    "contains an item": [on({ type: "contains", path: "tags", expected: "mild" })],
    "contains a subset": [on({ type: "contains", expected: { days: [{ high: 19 }, { low: 9 }] } })],
    "lacks the text": [on({ type: "contains", path: "city", expected: "Oslo" }), { path: "city", actual: '"Seoul"' }],
    "lacks the item": [on({ type: "contains", path: "tags", expected: "mil" }), { path: "tags" }],
    "lacks the field": [on({ type: "contains", expected: { tempC: 22 } }), { path: "tempC", expected: "22" }],
    matches: [on({ type: "matches", path: "city", pattern: "^seo", ignoreCase: true })],
    "does not match": [on({ type: "matches", path: "tempC", pattern: "^3" }), { expected: '"^3"', actual: "21" }],
    "fits a schema": [on(schema({ required: ["tempC"], properties: { city: { stringContains: "eou" } } }))],
    "breaks a schema behind a $ref": [
      on(schema({ $defs: { day: { properties: { high: { maximum: 20 } } } }, items: { $ref: "#/$defs/day" } }, "days")),
      { path: "days.0.high", expected: '{"maximum":20}', actual: "25" },
    ],
    "breaks draft 2020-12": [
      on(schema({ prefixItems: [{ const: "dry" }], unevaluatedItems: false }, "tags")),
      { path: "tags.1" },
    ],
    "breaks draft 7": [
      on(schema({ $schema: "http://json-schema.org/draft-07/schema#", items: [true, { type: "number" }] }, "tags")),
      { path: "tags.1" },
    ],
    "breaks a choice once": [on(schema({ anyOf: [{ type: "null" }, { type: "number" }] }, "city")), { path: "city" }],
    "stringContains is literal": [
      on(schema({ stringContains: "S.oul" }, "city")),
      { message: 'String does not contain "S.oul".' },
    ],
    "stringContains needs a string": [on(schema({ stringContains: "Seoul" })), { expected: '{"type":"string"}' }],
    "a schema needs a value": [on(schema({}, "wind")), { actual: "nothing" }],
    "an expected tool error": [raw(toolError, { type: "isError", expected: true }, { type: "isRejected" })],
    "an unexpected tool error": [raw(toolError, { type: "isError", expected: false }), { actual: '"no luck"' }],
    "a tool error that nothing judges": [raw(toolError, { type: "snapshot" }), { check: "operation" }],
    "a missing tool error": [on({ type: "isError", expected: true }), { check: "isError" }],
    "a missing rejection": [on({ type: "isRejected" }), { check: "isRejected" }],
    "an expected protocol error": [
      refused({ type: "protocolError", code: -32001, message: "today" }, { type: "isRejected" }),
    ],
    "another protocol error": [
      refused({ type: "protocolError", code: -32602 }),
      { path: "$result.code", actual: "-32001" },
    ],
    "a protocol error is no tool error": [refused({ type: "isError", expected: false }), { actual: '"Not today"' }],
    "a tool error is no protocol error": [raw(toolError, { type: "protocolError" }), { check: "protocolError" }],
    "a malformed result is no rejection": [
      raw({ content: 5 }, { type: "isRejected" }),
      { message: expect.stringMatching(/^The result is not valid MCP at content /) },
    ],
    "structured content is the body without text": [
      raw({ content: [], structuredContent: { n: 1 } }, { type: "equals", expected: { n: 1 } }),
    ],
    "a kept outputSchema": [call("", "typed", { result: { content: [], structuredContent: { n: 1 } } })],
    "a broken outputSchema": [
      call("", "typed", { result: { content: [], structuredContent: { n: "1" } } }),
      { check: "outputSchema", path: "$result.structuredContent.n" },
    ],
    "an error needs no structured content": [call("", "typed", { result: toolError }, [{ type: "isRejected" }])],
    "a tool appears": [call("", "grow")],
    "and its outputSchema is checked too": [call("", "grown"), { check: "outputSchema" }],
    "a tool on the last page": [operation({ type: "listTools" }, { type: "toolExists", tool: "breed" })],
    "a missing prompt": [
      operation({ type: "listPrompts" }, { type: "promptExists", prompt: "x" }),
      { actual: '["forecast"]' },
    ],
  }));

test("httpCalls sees the calls of its own case", async () => {
  const api = await apis();
  const order = (filter) => call("", "create_order", { item: "tea", amount: 1200 }, [{ type: "httpCalls", ...filter }]);
  const weather = (url) => call("", "get_weather", { city: "São Paulo" }, [{ type: "httpCalls", url }]);
  const form = { method: "POST", headers: { "content-type": "application/x-www-form-urlencoded" }, body: "a=1&b=x+y" };
  const failure = { check: "httpCalls" };
  await check(
    {
      exact: [order({ method: "post", url: "https://api.pay.test/v1/charges", body: { amount: 1200 }, count: 1 })],
      "only a path": [order({ url: "/v1/*", count: { max: 1 } })],
      none: [call("", "echo", {}, [{ type: "httpCalls", count: 0 }])],
      form: [call("", "fetch", { url: "https://api.pay.test/", ...form }, [{ type: "httpCalls", body: { b: "x y" } }])],
      query: [weather("api.weather.test/v1/now?units=metric&city=São*")],
      "another query": [weather("api.weather.test/v1/now?city=Oslo"), failure],
      "another host": [weather("https://api.weather.tes/*"), failure],
      "another method": [order({ method: "GET" }), failure],
      "another amount": [order({ body: { amount: 9999 } }), { actual: expect.stringContaining('"amount":1200') }],
      "too many": [order({ count: 0 }), { message: "1 of 1 HTTP call matched, and 0 should." }],
    },
    api.config,
  );
});

test("saved values keep their type, and a case whose value was not saved is skipped", async () => {
  const expected = { n: 7, label: "no. 7 of a+b" };
  const { statuses, by } = await project([
    call("first", "echo", { n: 7, sum: "a+b" }, [], { save: { n: "n", sum: "sum" } }),
    call("uses", "echo", { n: "{{saved.n}}", label: "no. {{ saved.n }} of {{saved.sum}}" }, [
      { type: "equals", expected },
      { type: "matches", path: "label", pattern: "of {{saved.sum}}$" },
    ]),
    call("literal", "echo", { text: "{{n}}" }, [{ type: "matches", pattern: "^..n..$" }]),
    call("loses", "echo", {}, [], { save: { n: "n" } }),
    call("orphan", "echo", { n: "{{saved.n}}" }),
  ]).json();
  expect(statuses).toEqual({ first: "passed", uses: "passed", literal: "passed", loses: "failed", orphan: "skipped" });
  expect(by.orphan.reason).toBe('case "loses" did not save "n"');
});
