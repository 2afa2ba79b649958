import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createSqliteSessionStore, startExternalCoordinator } from "offtape";
import { describe, expect, test, vi } from "vitest";
import { API } from "../support/api.ts";
import { origin } from "../support/origin.ts";
import { cli, offtape, run, scratch, start } from "../support/run.ts";

// Posts each amount given, swallows errors, and then does as THEN says.
const app = `
for (const amount of process.argv.slice(2)) {
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ amount: Number(amount) }) };
  const response = await fetch((process.env.BASE ?? "${API}") + "/v1/refunds", init);
  console.log(response.ok ? await response.text() : "swallowed");
}
if (process.env.THEN === "wait") setInterval(() => {}, 1000);
else if (process.env.THEN === "echo") process.stdin.pipe(process.stdout);
else process.exitCode = Number(process.env.THEN ?? 0);
`;

async function project(files = {}) {
  const api = { answer: { id: 1 } };
  const server = await origin(() => api.answer);
  const cwd = scratch({ "app.mjs": app, "offtape.config.json": { upstream: `${API}=${server.url}` }, ...files });
  const words = (before, amounts) => [...before.split(" "), "--", process.execPath, "app.mjs", ...amounts];
  return {
    api,
    server,
    cwd,
    words,
    wrap: (before, amounts, options = {}) => offtape(words(before, amounts), { cwd, ...options }),
  };
}

test("the command that a miss suggests does not repeat a secret among its arguments", async () => {
  const { wrap } = await project({ "s.json": { version: 1, interactions: [] } });
  const { stderr } = await wrap("replay s.json", ["--password=hunter22"]);
  expect(stderr).toContain("app.mjs --password=[redacted]");
  expect(stderr).not.toContain("hunter22");
});

describe.each(["s.db", "s.json"])("%s", (file) => {
  test("records, replays offline, and fails on another amount or a call no longer made", async () => {
    const { server, wrap, cwd } = await project();
    expect(await wrap(`record ${file}`, ["1200"])).toMatchObject({
      status: 0,
      stdout: '{"id":1}\n',
      stderr: expect.stringContaining("recorded 1 interaction"),
    });
    const [same, other, none] = await Promise.all(
      [["1200"], ["9999"], []].map((amounts) => wrap(`replay ${file}`, amounts)),
    );
    expect(same).toMatchObject({
      status: 0,
      stdout: '{"id":1}\n',
      stderr: expect.stringContaining("1 used, 0 missed, 0 unused"),
    });
    expect(other).toMatchObject({
      status: 1,
      stdout: "swallowed\n",
      stderr: expect.stringContaining("body.amount: recorded 1200, now 9999"),
    });
    expect(none).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/unused: #1 POST[\s\S]*Nothing was replayed/),
    });
    expect(server.hits).toHaveLength(1);
    expect(readdirSync(cwd).sort()).toEqual(["app.mjs", "offtape.config.json", file]);
  });
});

test("recording no calls prints a notice, and never replaces a recording", async () => {
  const { wrap } = await project();
  expect(await wrap("record s.db", [])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("No calls were recorded"),
  });
  await wrap("record s.db", ["1"]);
  expect((await wrap("record s.db", [])).status).toBe(1);
  expect((await wrap("replay s.db", ["1"])).status).toBe(0);
});

test("the command keeps its exit status and stdin, and a failed first recording replays with a notice", async () => {
  const { wrap } = await project();
  expect((await wrap("record s.db", ["1"], { env: { THEN: "7" } })).status).toBe(7);
  expect(await wrap("replay s.db", ["1"], { env: { THEN: "echo" }, input: "typed" })).toMatchObject({
    status: 0,
    stdout: '{"id":1}\ntyped',
    stderr: expect.stringContaining("a run that failed"),
  });
});

test("an interrupted run is kept beside the recording, and a second writer is refused meanwhile", async () => {
  const { wrap, words, cwd } = await project();
  await wrap("record s.json", ["1"]);
  const before = readFileSync(join(cwd, "s.json"), "utf8");
  const { child, output, result } = start(process.execPath, [cli, ...words("record s.json", ["2"])], {
    cwd,
    env: { THEN: "wait" },
  });
  await vi.waitUntil(() => output.stdout, { timeout: 30_000 });
  expect((await wrap("record s.json", ["3"])).status).toBe(2);
  child.kill("SIGINT");
  expect((await result).status).toBe(130);
  expect(readFileSync(join(cwd, "s.json"), "utf8")).toBe(before);
  expect((await wrap("replay s.failed.json", ["2"])).status).toBe(0);
});

test("--bail stops the command at the first miss", async () => {
  const { wrap } = await project();
  await wrap("record s.db", ["1"]);
  expect((await wrap("replay s.db --bail", ["2"], { env: { THEN: "wait" } })).status).toBe(1);
});

test("drift exits 1 and names the fields when the API has changed", async () => {
  const { wrap, api } = await project();
  await wrap("record s.db", ["1"]);
  api.answer = { id: 2, extra: true };
  expect(await wrap("drift s.db", ["1"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("note: body.extra: added"),
  });
  api.answer = { id: "2" };
  expect(await wrap("drift s.db", ["1"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("body.id: type changed"),
  });
});

test("a loopback server is recorded whatever its port, unless it is allowed", async () => {
  const { wrap, server } = await project();
  const later = await origin(() => ({ id: "later" }));
  const env = { BASE: later.url };
  await wrap("record s.db", ["1"], { env: { BASE: server.url } });
  expect((await wrap("replay s.db", ["1"], { env })).stdout).toBe('{"id":1}\n');
  expect(later.connections()).toBe(0);
  expect((await wrap(`replay s.db --allow-unused --allow-host localhost:${later.port}`, ["1"], { env })).stdout).toBe(
    '{"id":"later"}\n',
  );
});

test("a model provider mixed with another API gets a notice", async () => {
  const { server, cwd } = await project();
  const hosts = ["https://api.openai.com", API];
  const script = `for (const host of ${JSON.stringify(hosts)}) fetch(host)`;
  const flags = ["--upstream", `${hosts[0]}=${server.url}`];
  const { stderr } = await offtape(["record", "s.db", ...flags, "--", process.execPath, "-e", script], { cwd });
  expect(stderr).toContain("A model provider (api.openai.com) is mixed");
});

test("a config with a BOM and CRLF, at a path with spaces and Korean letters, adds to the flags", async () => {
  const { wrap, words, cwd } = await project({ "내 설정.json": '\ufeff{\r\n  "ignore": ["body.amount"]\r\n}\r\n' });
  await wrap("record s.db", ["1"]);
  const [, ...rest] = words("replay s.db --ignore query.x", ["2"]);
  expect((await offtape(["replay", "--config", "내 설정.json", ...rest], { cwd })).status).toBe(0);
});

test.concurrent.for([
  ["replay absent.db -- node -v", /absent\.db/],
  ["replay junk.db -- node -v", /junk\.db/],
  ["record s.txt -- node -v", /s\.txt[\s\S]*\.json/],
  ["record s.db node app.mjs", /after "--"/],
  ["record s.db -- no-such-program", /cannot start no-such-program/],
  ["record s.db --ignore amount -- node -v", /ignore\[0\]: write query\.NAME/],
  ["replay s.db --fault status=429,frist=2 -- node -v", /"frist" is not one of/],
  ["replay s.db --max-age soon -- node -v", /as in 30d/],
  ["replay s.db --ingore query.a -- node -v", /Did you mean --ignore/],
  ["record s.db --config absent.json -- node -v", /absent\.json: no such config/],
  ["record s.db --config typo.json -- node -v", /typo\.json[\s\S]*showPath: unknown key\. Did you mean "showPaths"/],
  ["record s.db --config broken.json -- node -v", /broken\.json.*2/],
])("offtape %s exits 2 and says why", async ([line, message], { expect, onTestFinished }) => {
  const cwd = scratch(
    { "junk.db": "junk", "typo.json": { showPath: "*" }, "broken.json": '{\n"ignore" 1}' },
    onTestFinished,
  );
  const { status, stdout, stderr } = await offtape(line.split(" "), { cwd });
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(existsSync(join(cwd, "s.db"))).toBe(false);
});

test("the library records and replays a child that the caller starts", async () => {
  const { server, cwd } = await project();
  async function session(options, amount) {
    const store = createSqliteSessionStore({ path: join(cwd, "s.db"), readOnly: options.mode === "replay" });
    const handle = await startExternalCoordinator({ ...options, store, upstream: `${API}=${server.url}` });
    await run(process.execPath, ["app.mjs", amount], { cwd, env: handle.childEnvironment });
    const summary = await handle.finish("completed");
    expect(await handle.finish("failed")).toBe(summary);
    store.close();
    return summary;
  }
  expect(await session({ mode: "record", sessionId: "one" }, "1")).toMatchObject({ interactionCount: 1 });
  await session({ mode: "record", sessionId: "two" }, "2");
  expect(await session({ mode: "replay", sourceSessionId: "one" }, "1")).toMatchObject({
    passed: true,
    consumedCount: 1,
    unusedCount: 0,
  });
  expect(await session({ mode: "replay", sourceSessionId: "two" }, "1")).toMatchObject({
    passed: false,
    unusedCount: 1,
    misses: [{ method: "POST", url: `${API}/v1/refunds` }],
  });
  expect(server.hits).toHaveLength(2);
});
