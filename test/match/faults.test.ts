import { get } from "node:https";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { API, call, taped } from "../support/api.ts";

const clients = {
  fetch: (signal) => call("/a", { signal }),
  "node:https": (signal) =>
    new Promise((resolve, reject) => {
      const read = (response) =>
        text(response).then((body) => resolve({ status: response.statusCode, text: body }), reject);
      get(`${API}/a`, { signal }, read).on("error", reject);
    }),
};

describe.each(Object.entries(clients))("through %s", (_, client) => {
  const attempt = (signal) =>
    client(signal).then(
      ({ status }) => status,
      (error) => error.cause?.code ?? error.code,
    );
  async function attempts(count, options) {
    const tape = await taped();
    await tape.record(() => client());
    const { value, error } = await tape.replay(async () => {
      const seen = [];
      while (seen.length < count) seen.push(await attempt());
      return seen;
    }, options);
    expect(error).toBeUndefined();
    return value;
  }

  test.each([
    ["status=429,first=2", [429, 429, 200]],
    ["offline,first=1", ["ENOTFOUND", 200]],
    ["reset,first=1", ["ECONNRESET", 200]],
    ["cut,first=1", ["ECONNRESET", 200]],
    ["status=503", [503, 503]],
    ["status=503,method=POST", [200]],
    ["status=503,host=other.test", [200]],
    ["status=503,host=api.example.test,first=1", [503, 200]],
    ["latency=1..5", [200]],
  ])("%s", async (fault, expected) => {
    expect(await attempts(expected.length, { fault })).toEqual(expected);
  });

  test("every=3", async () => {
    expect(await attempts(6, { fault: "status=500,every=3", allowRepeats: true })).toEqual([
      200, 200, 500, 200, 200, 500,
    ]);
  });

  test("one seed gives one sequence", async () => {
    const run = (seed) => attempts(40, { fault: "status=500,rate=0.5", seed, allowRepeats: true });
    const first = await run(3);
    expect(new Set(first)).toEqual(new Set([200, 500]));
    expect(await run(3)).toEqual(first);
    expect(await run(4)).not.toEqual(first);
  });

  test.each(["hang", "latency=600000"])("%s holds a call until the client gives up", async (fault) => {
    const tape = await taped();
    await tape.record(() => client());
    const { value } = await tape.replay(() => client(AbortSignal.timeout(50)).catch(({ name }) => name), { fault });
    expect(value).toMatch(/TimeoutError|AbortError/);
  });
});

test("retry-after is sent, and a fault does not hide a wrong request", async () => {
  const tape = await taped();
  await tape.record(() => call("/a"));
  const options = { fault: "status=429,retry-after=7" };
  expect((await tape.replay(async () => (await fetch(`${API}/a`)).headers.get("retry-after"), options)).value).toBe(
    "7",
  );
  expect((await tape.replay(() => call("/b"), options)).error.misses).toHaveLength(1);
});
