import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { origin } from "../support/origin.ts";
import { cli, root, run, start } from "../support/run.ts";
import { call, fixture, freePort, project, server } from "./runner.ts";

const node = process.execPath;
const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });
const sdkCases = [
  { id: "no prompts", operation: { type: "listPrompts" }, assertions: [{ type: "protocolError", code: -32601 }] },
  call("sum", "add", { a: 1, b: 2 }, [{ type: "equals", expected: { sum: 3 } }]),
  call("bad", "add", { a: "1" }, [{ type: "isRejected" }]),
  {
    id: "read",
    operation: { type: "readResource", uri: "text://motto" },
    assertions: [{ type: "contains", expected: "kind" }],
  },
];

test.each([
  ["1", "stdio", [], "2025-11-25"],
  ["2", "stdio", [], "2025-11-25"],
  ["2", "http", ["--protocol", "2026-07-28"], "2026-07-28"],
  ["stateless", "stdio", [], "2026-07-28"],
  ["stateless", "http", [], "2026-07-28"],
])("a server on SDK %s passes over %s %j", async (kind, transport, flags, protocol) => {
  const port = transport === "http" ? [String(await freePort())] : [];
  const url = port[0] ? ["--url", `http://127.0.0.1:${port}/mcp`] : [];
  const report = await project(sdkCases).json([...flags, ...url], {
    command: [node, fixture("sdk-server.mjs"), kind, ...port],
  });
  expect(report).toMatchObject({ status: 0, totals: { passed: 4 }, server: { name: `sdk-${kind}`, protocol } });
});

// That server can fetch real hosts and listens on every interface, so it runs only where there is no network.
const sealed = ["-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
test.runIf(spawnSync("unshare", [...sealed, "true"]).status === 0).each([
  ["stdio", []],
  ["streamableHttp", ["--url", "http://localhost:3001/mcp"]],
])("server-everything answers every operation over %s", async (transport, flags) => {
  const everything = join(root, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  const words = [node, cli, "test", fixture("everything.suite.yaml"), ...flags, "--", node, everything, transport];
  const { status, stdout } = await run("unshare", [...sealed, ...words], { env: { PORT: "3001" } });
  expect(stdout).toContain("PASS Everything: 12 passed");
  expect(status).toBe(0);
});

test.each([
  ["2024-11-05", "exit-on-probe"],
  ["2025-03-26", "ignore-probe"],
])("a %s server that would %s starts once, with the environment", async (REVISION, QUIRK) => {
  const { json, read } = project([
    call("a", "env", { name: "NODE_OPTIONS" }, [{ type: "contains", expected: "--no-warnings" }]),
  ]);
  const report = await json([], { env: { REVISION, QUIRK, PIDS: "pids", NODE_OPTIONS: "--no-warnings" } });
  expect(report).toMatchObject({ status: 0, server: { protocol: REVISION } });
  expect(read("pids")).toMatch(/^\d+\n$/);
});

test.each(["stdio", "http"])("over %s, a timeout or a 20 MB result leaves later cases running", async (transport) => {
  const port = transport === "http" ? ["--port", String(await freePort())] : [];
  const url = port[1] ? ["--url", `http://127.0.0.1:${port[1]}/mcp`] : [];
  const report = await project([
    call("slow", "hang", {}, [], { timeoutMs: 100 }),
    { id: "endless", operation: { type: "listResources" } },
    call("big", "big", { size: 20_000_000 }, [{ type: "matches", pattern: "éend$" }], { timeoutMs: 50_000 }),
    call("dies", "crash"),
    call("after", "echo"),
  ]).json(url, { env: { QUIRK: "loop" }, command: [...server, ...port] });
  expect(report.statuses).toEqual({
    slow: "failed",
    endless: "failed",
    big: "passed",
    dies: "failed",
    after: "skipped",
  });
  expect(report.by.slow.failures).toMatchObject([{ check: "timeout", message: expect.stringContaining("100 ms") }]);
  expect(report.by.endless.failures[0].message).toContain("repeats a cursor");
  expect(report.by.dies.failures).toEqual([{ check: "server", message: "The server exited with status 3." }]);
  expect(report.by.dies.output.stderr).toEqual(["hanging now", "out of cheese"]);
  expect(report.status).toBe(1);
});

test.each([
  ["crash", [], 1, /exited with status 3 before the handshake.*\| out of cheese/s],
  ["mute", ["--start-timeout", "300"], 1, /did not answer in time.*--start-timeout/s],
  ["refuse", [], 1, /handshake failed.*error -32602: Set SHOP_URL first/],
  ["junk", [], 0, /junk on stdout.*(status 0|SIGTERM).*\| Server started!.*\| warming up/s],
])("a server's quirk is explained: %s", async (QUIRK, flags, expected, message) => {
  const { status, stdout } = await project([call("a", "echo")]).text(flags, { env: { QUIRK } });
  expect(stdout).toMatch(message);
  expect(status).toBe(expected);
});

test("--url tests a running server, with --header, and shows no header's value", async () => {
  const port = await freePort();
  const { child } = start(node, [server[1], "--port", String(port)], { env: { QUIRK: "locked" } });
  onTestFinished(() => void child.kill());
  const url = ["--url", `http://127.0.0.1:${port}/mcp`];
  await until(() => fetch(url[1]));
  const [key, tenant] = ["k7Qx91LmZp04", "t3Vb82NwYc15"];
  const { text } = project([
    call("sent", "header", { name: "x-tenant" }, [{ type: "equals", expected: `Got ${tenant}` }]),
    call("shown", "header", { name: "authorization" }, [{ type: "equals", expected: tenant }]),
  ]);
  const headers = ["--header", `Authorization: Bearer ${key}`, "--header", `X-Tenant: ${tenant}`];
  const [allowed, denied] = await Promise.all([[...url, ...headers], url].map((flags) => text(flags, { command: [] })));
  expect(allowed.stdout).toMatch(/✓ sent.*✗ shown.*Got .*\[redacted\]/s);
  expect(allowed.stdout).not.toMatch(new RegExp(`${key}|${tenant}`));
  expect(denied).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("HTTP 401. Send credentials with --header"),
  });
});

test("a command whose port is taken is refused, so that another server cannot pass in its place", async () => {
  const other = await origin(() => ({}));
  const { status, stderr } = await project([call("a", "echo")]).text(["--url", other.url]);
  expect(stderr).toContain("is listening at");
  expect([status, other.hits]).toEqual([2, []]);
});

function isRunning(pid) {
  try {
    // An ended process whose new parent never waits for it stays as a zombie.
    return !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test.runIf(process.platform === "linux").each([
  ["the end of the suite", 1, "stubborn", 200, () => {}],
  ["SIGINT", 130, "", 50_000, (child) => child.kill("SIGINT")],
  ["SIGTERM", 143, "", 50_000, (child) => child.kill("SIGTERM")],
  ["a closed stdout", 141, "", 200, undefined],
])("no process outlives %s", async (_, expected, QUIRK, timeoutMs, interrupt) => {
  const { cwd, read } = project([call("a", "breed"), call("b", "hang", {}, [], { timeoutMs })]);
  const behindShell = ["sh", "-c", '"$@"; true', "sh", ...server];
  const { child, output, result } = start(node, [cli, "test", "suite.json", "--", ...behindShell], {
    cwd,
    env: { PIDS: "pids", QUIRK },
  });
  if (interrupt) await until(() => expect(output.stdout).toContain("✓ a")).then(() => interrupt(child));
  else child.stdout.destroy();
  expect(await result).toMatchObject({ status: expected, stderr: "" });
  const pids = read("pids").trim().split("\n");
  expect(pids).toHaveLength(4);
  await until(() => expect(pids.filter(isRunning)).toEqual([]));
});
