import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, project } from "./runner.ts";

const snapshot = { type: "snapshot", ignore: ["items.*.at"] };
const order = (total, at) => call("order", "echo", { total, items: [{ at }, { at }] }, [snapshot]);

test("a snapshot is taken once, compared by field, and updated on request", async () => {
  const failing = call("failing", "echo", { a: 1 }, [snapshot, { type: "equals", expected: 2 }]);
  const { json, read, rewrite, cwd } = project([order(5, "noon"), call("old", "echo", {}, [snapshot]), failing]);
  const inCi = await json([], { env: { CI: "true" } });
  expect(inCi.by.order.failures[0].message).toMatch(/no snapshot.*--update-snapshots/);
  expect(existsSync(join(cwd, "suite.snap.json"))).toBe(false);

  expect((await json()).notices).toEqual([expect.stringContaining("Wrote 2 snapshots to suite.snap.json")]);
  const items = [{ at: "[ignored]" }, { at: "[ignored]" }];
  expect(JSON.parse(read("suite.snap.json"))).toEqual({ old: { $body: {} }, order: { $body: { total: 5, items } } });

  rewrite([order(6, "dusk")]);
  expect((await json()).by.order.failures).toMatchObject([
    { check: "snapshot", path: "total", expected: "5", actual: "6" },
  ]);
  expect((await json(["--update-snapshots"])).status).toBe(0);
  expect(JSON.parse(read("suite.snap.json"))).toEqual({ order: { $body: { total: 6, items } } });
});

test("shards that run at once keep each other's snapshots", async () => {
  const { text, read } = project(["a", "b"].map((id) => call(id, "echo", { id }, [snapshot])));
  await Promise.all(["1/2", "2/2"].map((shard) => text(["--shard", shard])));
  expect(Object.keys(JSON.parse(read("suite.snap.json")))).toEqual(["a", "b"]);
});

test("--determinism names each field that differs between two fresh servers", async () => {
  const { json, read } = project([
    call("steady", "file", { path: "state" }, [{ type: "equals", expected: "fresh\n" }]),
    call("clock", "time"),
    call("excused", "time", {}, [], { ignore: ["now", "ids.*.pid"] }),
  ]);
  const report = await json(["--determinism", "--reset-cmd", "echo fresh > state; echo reset >> log"]);
  expect([report.status, report.statuses]).toEqual([1, { steady: "passed", clock: "failed", excused: "passed" }]);
  expect(report.by.clock.failures).toMatchObject([{ check: "determinism", path: "now" }, { path: "ids.*.pid" }]);
  expect(read("log")).toBe("reset\nreset\n");

  const broken = await json(["--determinism", "--reset-cmd", "echo no database >&2; exit 4"]);
  expect(broken).toMatchObject({
    status: 1,
    totals: { skipped: 3 },
    problems: ["--reset-cmd exited with status 4.\nno database"],
  });
});
