import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call, taped } from "../support/api.ts";

async function drift(before, after, program = () => call("/a"), liveProgram = program, options = {}) {
  let handle = before;
  const tape = await taped((...args) => (typeof handle === "function" ? handle(...args) : handle));
  await tape.record(program);
  const stored = readFileSync(tape.path, "utf8");
  handle = after;
  const error = await tape.open("drift", liveProgram, options).then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(readFileSync(tape.path, "utf8")).toBe(stored);
  return error?.drift.map(({ severity, field, message }) => [severity, field, message].filter(Boolean).join(" "));
}

const events =
  (...list) =>
  (_, response) =>
    void response
      .setHeader("content-type", "text/event-stream")
      .end(list.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));

test.each([
  ["changed values", { a: 1, b: "x" }, { a: 2, b: "y" }],
  ["an added field", { a: 1 }, { a: 1, b: 2 }],
  ["a list of another length", { l: [{ a: 1 }] }, { l: [{ a: 1 }, { a: 2 }] }],
  ["a list that is now empty", { l: [{ a: 1 }] }, { l: [] }],
  ["a null that now has a value", { a: null }, { a: { b: 1 } }],
  ["other dates as keys", { rates: { "2026-01-01": 1 } }, { rates: { "2027-02-02": 2 } }],
  ["a redacted number", { password: 12345678 }, { password: 87654321 }],
  ["more events", events({ a: 1 }), events({ a: 2 }, { a: 3 })],
])("%s: no drift", async (_, before, after) => {
  expect(await drift(before, after)).toBeUndefined();
});

test.each([
  [
    { amount: 1 },
    { total: { amount: "1.00" } },
    [
      "failure body.amount removed (was number)",
      "note body.total added (object)",
      "note body.total.amount added (string)",
    ],
  ],
  [{ l: [{ a: 1 }] }, { l: [{ a: "1" }] }, ["failure body.l.*.a type changed from number to string"]],
  [{ a: { b: 1, c: 1 } }, {}, ["failure body.a removed (was object)"]],
  [{ a: { b: 1 } }, { a: null }, ["failure body.a type changed from object to null"]],
  [{ a: 1 }, (_, response) => void response.writeHead(404).end(), ["failure status changed from 200 to 404"]],
  [
    { a: 1 },
    (_, response) => void response.setHeader("content-type", "text/html").end("<p>"),
    ['failure content-type changed from "application/json" to "text/html"'],
  ],
  [events({ a: 1 }), events({ b: 1 }), ["failure body.*.a removed (was number)", "note body.*.b added (number)"]],
])("%j to %j is drift", async (before, after, findings) => {
  expect(await drift(before, after)).toEqual(findings);
});

test("calls are paired across fresh ids, times and values that the API gave out", async () => {
  const api = () => ({ id: `ref_${randomUUID().slice(0, 6)}1`, price: Math.random() });
  const program = async () => {
    const { id, price } = JSON.parse(
      (await call("/refunds", { body: { at: new Date(), request: randomUUID() } })).text,
    );
    await call(`/refunds/${id}/confirm?ts=${Date.now()}`, { body: { price } });
  };
  expect(await drift(api, api, program)).toBeUndefined();
});

test.each([
  ["/v1/orders/1", "/v1/users/1"],
  ["/v1/orders", "/v2/orders"],
  ["/a?city=Seoul", "/a?city=Paris"],
])("%s and %s are not one call", async (recorded, live) => {
  expect(
    await drift(
      {},
      {},
      () => call(recorded),
      () => call(live),
    ),
  ).toEqual(["failure this call is not in the recording", "failure recorded call #1 is no longer made"]);
});

test("a secret that is a key of the answer is no drift, and a change beneath it is", async () => {
  const secret = randomUUID();
  const program = () => call("/usage", { headers: { "x-api-key": secret } });
  expect(await drift({ [secret]: { calls: 1 } }, { [secret]: { calls: 2 } }, program)).toBeUndefined();
  expect(await drift({ [secret]: { calls: 1 } }, { [secret]: {} }, program)).toEqual([
    "failure body.*.calls removed (was number)",
  ]);
});
