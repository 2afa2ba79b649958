import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { withCassette } from "offtape";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { call, taped } from "../support/api.ts";
import { listen } from "../support/origin.ts";

beforeEach(() => void vi.stubEnv("CI", "").stubEnv("OFFTAPE_MODE", ""));
afterEach(() => void vi.unstubAllEnvs());

test("a missing cassette is an error, and nothing runs or is recorded", async () => {
  const tape = await taped();
  const callback = vi.fn();
  await expect(withCassette(tape.path, callback)).rejects.toMatchObject({
    code: "ERR_OFFTAPE_NO_FILE",
    message: expect.stringContaining(tape.path),
  });
  expect(callback).not.toHaveBeenCalled();
  expect(readdirSync(dirname(tape.path))).toEqual([]);
});

test("once records the first time and replays after that", async () => {
  const tape = await taped();
  const runOnce = () => tape.open("once", async ({ mode }) => [mode, (await call("/a")).text]);
  expect([await runOnce(), await runOnce()]).toEqual([
    ["record", '{"n":1}'],
    ["replay", '{"n":1}'],
  ]);
});

test("append replays what it has and records the rest", async () => {
  const tape = await taped();
  const both = async () => [(await call("/a")).text, (await call("/b")).text];
  await tape.open("append", () => call("/a"));
  expect(await tape.open("append", both)).toEqual(['{"n":1}', '{"n":2}']);
  expect(tape.server.hits.map(({ url }) => url)).toEqual(["/a", "/b"]);
  expect((await tape.replay(both)).value).toEqual(['{"n":1}', '{"n":2}']);
});

test("in CI, once and append only replay", async () => {
  const tape = await taped();
  vi.stubEnv("CI", "true");
  await expect(tape.open("once", () => call("/a"))).rejects.toMatchObject({ code: "ERR_OFFTAPE_NO_FILE" });
  await tape.record(() => call("/a"));
  await expect(tape.open("append", () => call("/b"))).rejects.toMatchObject({ code: "ERR_OFFTAPE_MISS" });
  expect(tape.server.hits).toHaveLength(1);
});

test("OFFTAPE_MODE overrides the code", async () => {
  const tape = await taped();
  vi.stubEnv("OFFTAPE_MODE", "live");
  expect((await tape.open("replay", () => call("/a"))).status).toBe(200);
  expect(existsSync(tape.path)).toBe(false);
  vi.stubEnv("OFFTAPE_MODE", "recrod");
  await expect(tape.open("replay", () => {})).rejects.toThrow(/OFFTAPE_MODE[\s\S]*"record"/);
});

test("the tape shows its interactions, misses and unused recordings as they change", async () => {
  const tape = await taped();
  await tape.record(async (open) => {
    await call("/a?token=a9f8e7d6c5b4a39281706Zq");
    expect(open.interactions.map(({ request }) => request.url)).toEqual([
      "https://api.example.test/<redacted>?token=[redacted]",
    ]);
  });
  const seen = [];
  await tape.replay(async (open) => {
    for (const path of ["/b", "/a?token=x"]) {
      await call(path);
      seen.push([open.interactions.length, open.misses.length, open.unused.length]);
    }
  });
  expect(seen).toEqual([
    [1, 1, 1],
    [1, 1, 0],
  ]);
});

test("the callback's error is the cause of a rejection, or the rejection itself if the tape has no complaint", async () => {
  const tape = await taped();
  const own = new Error("my assertion");
  const failAfter = (path) => async () => {
    await call(path);
    throw own;
  };
  await tape.record(() => call("/a"));
  expect((await tape.replay(failAfter("/b"))).error).toMatchObject({
    cause: own,
    misses: [{ method: "GET" }],
    unused: [{ number: 1 }],
  });
  expect((await tape.replay(failAfter("/a"))).error).toBe(own);
});

test("a failed or empty re-record leaves the old recording", async () => {
  const tape = await taped();
  await tape.record(() => call("/a"));
  const before = readFileSync(tape.path, "utf8");
  await expect(tape.record(() => call("/a").then(() => Promise.reject(new Error("401"))))).rejects.toThrow("401");
  await expect(tape.record(() => {})).rejects.toMatchObject({ code: "ERR_OFFTAPE_FAILED" });
  expect(readFileSync(tape.path, "utf8")).toBe(before);
  expect(readdirSync(dirname(tape.path)).sort()).toEqual(["tape.failed.json", "tape.json"]);
});

test("re-recording an unchanged API changes one line", async () => {
  const tape = await taped((_, response) => void response.setHeader("x-request-id", String(Math.random())).end("same"));
  const lines = async () => {
    await tape.record(() => Promise.all(["/a", "/b", "/c"].map((path) => call(path))));
    return readFileSync(tape.path, "utf8").split("\n");
  };
  const [first, second] = [await lines(), await lines()];
  expect(second.filter((line, at) => line !== first[at])).toEqual([expect.stringContaining("recordedAt")]);
});

test("beforeSave edits or drops interactions, and what it adds is redacted too", async () => {
  const tape = await taped();
  const body = Buffer.from('{"name":"someone","password":"a9f8e7d6c5b4a39281706Zq"}');
  const beforeSave = (interaction) =>
    interaction.request.url.endsWith("/noise") ? null : { ...interaction, outcome: { ...interaction.outcome, body } };
  await tape.record(async () => [await call("/noise"), await call("/a")], { beforeSave });
  expect((await tape.replay(() => call("/a"))).value.text).toBe('{"name":"someone","password":"[redacted]"}');
  await expect(tape.record(() => call("/a"), { beforeSave: async () => {} })).rejects.toThrow("nothing was saved");
});

test("a secret in a call that beforeSave drops is removed from those that it keeps", async () => {
  const secret = "a9f8e7d6c5b4a39281706Zq";
  const tape = await taped(({ url }) => (url === "/login" ? { token: secret } : { note: `for ${secret}` }));
  const beforeSave = ({ request }) => (request.url.endsWith("/login") ? null : undefined);
  await tape.record(async () => [await call("/login"), await call("/a")], { beforeSave });
  expect((await tape.replay(() => call("/a"))).value.text).toBe('{"note":"for [redacted]"}');
});

test("a normaliser that throws fails the run", async () => {
  const tape = await taped();
  await tape.record(() => call("/a"));
  const normalize = () => JSON.parse("{");
  expect((await tape.replay(() => call("/a"), { normalize })).error).toBeInstanceOf(SyntaxError);
});

test("bail rejects at the first miss", async () => {
  const tape = await taped();
  await tape.record(() => call("/a"));
  const { error } = await tape.replay(() => call("/b").then(() => new Promise(() => {})), { bail: true });
  expect(error.misses).toHaveLength(1);
});

test("an unset key has a stand-in while the cassette is open, and only then", async () => {
  const tape = await taped();
  const signed = () => call("/a", { headers: { "x-api-key": process.env.SHOP_API_KEY ?? "" } });
  vi.stubEnv("SHOP_API_KEY", "a9f8e7d6c5b4a39281706Zq");
  await tape.record(signed);
  vi.stubEnv("SHOP_API_KEY", undefined);
  expect((await tape.replay(signed)).value.status).toBe(200);
  expect(process.env.SHOP_API_KEY).toBeUndefined();
});

test("a mistyped option is refused with the right name", async () => {
  await expect(withCassette("x.json", { allowUnsed: true }, () => {})).rejects.toThrow('Did you mean "allowUnused"?');
});

test("polling the program's own server before it listens is neither a miss nor unused, however often", async () => {
  const tape = await taped();
  const { port, server: placeholder } = await listen(createServer());
  await new Promise((resolve) => placeholder.close(resolve));
  const poll = () =>
    fetch(`http://127.0.0.1:${port}/health`).then(
      ({ status }) => status,
      ({ cause }) => cause.code,
    );
  const program =
    (polls, starts = true) =>
    async () => {
      const seen = [];
      while (seen.length < polls) seen.push(await poll());
      const server = createServer((_, response) => response.setHeader("connection", "close").end());
      if (starts) await once(server.listen(port, "127.0.0.1"), "listening");
      seen.push(await poll());
      await new Promise((resolve) => server.close(resolve));
      return seen;
    };
  await tape.record(program(2));
  expect(await tape.replay(program(1))).toEqual({ value: ["ECONNREFUSED", 200] });
  expect(await tape.replay(program(3))).toEqual({ value: ["ECONNREFUSED", "ECONNREFUSED", "ECONNREFUSED", 200] });
  expect((await tape.replay(program(2, false))).error.misses).toMatchObject([{ cause: "used-up" }]);
});
