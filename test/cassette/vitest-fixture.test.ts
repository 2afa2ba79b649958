import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shellIn } from "../support/docs.ts";
import { origin } from "../support/origin.ts";
import { scratch } from "../support/run.ts";

const suite = `
import { describe, expect } from "vitest";
import { test as base } from "offtape/vitest";

const test = base.extend({ cassetteOptions: { upstream: "https://api.example.test=" + process.env.ORIGIN } });
const get = async (path) => (await fetch("https://api.example.test" + path)).json();

test("plain", async ({ tape }) => {
  expect(tape.mode).toBe(process.env.OFFTAPE_MODE ?? "replay");
  await get(process.env.PLAIN_PATH ?? "/plain");
  expect(process.env.BREAK).toBeUndefined();
});
test("Plain", () => get("/upper"));
test("twin", () => get("/first"));
test("twin", () => get("/second"));
test("../../a/b: " + "long ".repeat(60), () => get("/long"));
describe.concurrent("together", () => {
  let arrived = 0;
  const { promise, resolve } = ((box) => ({ promise: new Promise((done) => (box = done)), resolve: box }))();
  test.for(["left", "right"])("%s", async (side) => {
    if (++arrived === 2) resolve();
    await promise;
    const { n } = await get("/same");
    console.log("ANSWER", side, n);
  });
});
`;

test("each test gets a cassette of its own, and -t records one again", async () => {
  let n = 0;
  const server = await origin(() => ({ n: ++n }));
  const folder = scratch({ "shop.test.mjs": suite });
  const sh = shellIn(folder, { ORIGIN: server.url, NO_COLOR: "1" });
  const vitest = (variables, flags = "") => sh(`${variables} vitest run --reporter=verbose ${flags}`);
  const cassettes = join(folder, "cassettes/shop.test");
  const files = () =>
    Object.fromEntries(readdirSync(cassettes).map((name) => [name, readFileSync(join(cassettes, name), "utf8")]));
  const answers = ({ stdout }) => stdout.match(/ANSWER \w+ \d+/g).sort();

  const recorded = await vitest("OFFTAPE_MODE=record");
  expect(recorded).toMatchObject({ status: 0 });
  const before = files();
  expect(Object.keys(before)).toEqual(Array(7).fill(expect.stringMatching(/^[a-z\d-]{1,70}\.json$/)));

  const replayed = await vitest("PLAIN_PATH=/other");
  expect(replayed.stdout).toContain("1 failed | 6 passed");
  expect(replayed.stderr).toContain("miss: GET https://api.example.test/other");
  expect(answers(replayed)).toEqual(answers(recorded));
  expect(server.hits).toHaveLength(7);

  expect((await vitest("OFFTAPE_MODE=record BREAK=1", "-t plain")).status).toBe(1);
  expect(files()).toMatchObject(before);
  expect((await vitest("OFFTAPE_MODE=record", "-t plain")).status).toBe(0);
  expect(Object.keys(before).filter((name) => before[name] !== files()[name])).toEqual([
    expect.stringMatching(/^plain-/),
  ]);
});
