import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { API } from "../support/api.ts";
import { origin } from "../support/origin.ts";
import { scratch } from "../support/run.ts";
import { bounded, fixture, scaled } from "./bounds.ts";
import { STORES } from "./pages.ts";

const COUNT = scaled(10_000);
const MIB = 2 ** 20;

test.each(STORES)(`${COUNT} cassettes in turn leave no memory or handles behind: %s`, async (name) => {
  const server = await origin(() => ({ id: 1, note: "a long note ".repeat(1000) }));
  const cwd = scratch();
  // A young generation of fixed size keeps the collector's own growth out of the resident size.
  const node = [process.execPath, "--expose-gc", "--max-semi-space-size=2"];
  const program = [...node, fixture("cassettes.mjs"), API, server.url, name, String(COUNT)];
  const { status, stdout, stderr } = await bounded(program, { cwd, env: { TMPDIR: scratch() } }).result;
  expect(status, stderr.slice(-3000)).toBe(0);
  expect(stderr).not.toContain("Warning");
  console.log(name, stdout);

  const [early, late] = JSON.parse(stdout);
  for (const [kind, count] of Object.entries(late.handles))
    expect(count, kind).toBeLessThanOrEqual(early.handles[kind]);
  // Compiled code is part of the heap, and still grows a little.
  expect(late.heap - early.heap).toBeLessThan(2 * MIB);
  // SQLite's memory shows only here.
  expect(late.rss - early.rss).toBeLessThan(32 * MIB);
  expect(readdirSync(cwd)).toEqual([name]);
});
