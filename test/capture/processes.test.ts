import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { createJsonSessionStore, startExternalCoordinator } from "offtape";
import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { cli, offtape, root, run, scratch, start } from "../support/run.ts";
import * as children from "./fixtures/children.mjs";
import { cassetteOf, fixture, printed, project, wrapped } from "./harness.ts";

const API = "https://api.example.test";
const node = process.execPath;
const get = fixture("get.cjs");
const tapeOf = (...names) =>
  join(scratch({ "tape.json": cassetteOf(...names.map((name) => `${API}/${name}`)) }), "tape.json");

const starts = Object.keys(children);
const everyStart = [fixture("scenarios.mjs"), fixture("children.mjs"), "{}"];
const answers = Object.fromEntries(starts.map((name) => [name, `${API}/${name}`]));

test("a wrapped command's workers and children are captured, however they start", async () => {
  const replayed = await wrapped("replay", tapeOf(...starts), [node, ...everyStart]);
  expect(printed(replayed)).toEqual(answers);
  expect(replayed).toMatchObject({ status: 0, stderr: "", summary: { passed: true } });
});

test("so are a cassette's, under flags that a worker cannot be given", async () => {
  const replayed = await run(node, [
    "--expose-gc",
    "--pending-deprecation",
    ...everyStart,
    tapeOf(...starts),
    "replay",
    "{}",
  ]);
  expect(printed(replayed)).toEqual(answers);
  expect(replayed).toMatchObject({ status: 0, stderr: "" });
});

test("a child that is spawned synchronously records, beside its coordinator's blocked thread", async () => {
  const server = start(node, [
    "-e",
    `require("http").createServer((_, r) => r.end("live")).listen(0, "127.0.0.1", function () { console.log(this.address().port) })`,
  ]);
  const [port] = await once(server.child.stdout, "data");
  const store = createJsonSessionStore({ path: join(scratch(), "tape.json") });
  const handle = await startExternalCoordinator({
    mode: "record",
    store,
    upstream: `${API}=http://127.0.0.1:${Number(port)}`,
  });
  const { stdout } = spawnSync(node, [get, "sync"], {
    env: handle.childEnvironment,
    encoding: "utf8",
    timeout: 20_000,
  });
  server.child.kill();
  expect({ stdout, ...(await handle.finish("completed")) }).toMatchObject({ stdout: "live", interactionCount: 1 });
});

test("the user's NODE_OPTIONS survive, tsx is captured, and a long TMPDIR with spaces is left clean", async () => {
  const long = `tmp 임시 ${"x".repeat(110)}`;
  const folder = scratch({
    "mine.cjs": "globalThis.mine = 1",
    "app.ts": `const mine: number = globalThis.mine; if (mine) require(${JSON.stringify(get)})`,
  });
  for (const temporary of [long, "a b"]) {
    mkdirSync(join(folder, temporary));
    const env = {
      NODE_OPTIONS: `--require ${join(folder, "mine.cjs")}`,
      TMPDIR: join(folder, temporary),
      TSX_DISABLE_CACHE: "1",
    };
    const loader = temporary === long ? ["--import", "tsx"] : [join(root, "node_modules/tsx/dist/cli.mjs")];
    const replayed = await offtape(["replay", tapeOf("ts"), "--", node, ...loader, join(folder, "app.ts"), "ts"], {
      env,
    });
    expect(replayed).toMatchObject({ status: 0, stdout: `${API}/ts` });
    expect(readdirSync(env.TMPDIR).filter((name) => name.startsWith("offtape"))).toEqual([]);
  }
});

test("a command that sets NODE_OPTIONS itself keeps the preload, and quoted text is left alone", async () => {
  const script = `echo "; NODE_OPTIONS=a"; export NODE_OPTIONS=--no-warnings; "${node}" "${get}" own`;
  expect(await offtape(["replay", tapeOf("own"), "--", "sh", "-c", script])).toMatchObject({
    status: 0,
    stdout: `; NODE_OPTIONS=a\n${API}/own`,
  });
  const byEnv = ["env", "NODE_OPTIONS=--no-warnings", node, get, "own"];
  expect(await offtape(["replay", tapeOf("own"), "--", ...byEnv])).toMatchObject({ status: 0, stdout: `${API}/own` });
});

test("a program that makes no calls loads none of Node's network modules", async () => {
  const program = `require("fs").writeSync(1, JSON.stringify(process.moduleLoadList))`;
  const file = join(scratch({ "idle.cjs": program }), "idle.cjs");
  const loaded = printed(await wrapped("replay", tapeOf(), [node, file]));
  expect(loaded).toContain("NativeModule fs");
  expect(
    loaded.filter((entry) => /^NativeModule (net|https?|http2|tls|dns|crypto|child_process|.*undici)$/.test(entry)),
  ).toEqual([]);
});

test("only this user can reach the door, and once the coordinator is killed no call goes live", async () => {
  const server = await origin(() => "live");
  const program = `
    console.log(JSON.parse(process.env.OFFTAPE_DOORS)[0].socket);
    const call = () => fetch("${server.url}").then((response) => response.text(), (error) => error.cause.code);
    call().then((first) => {
      console.log(first);
      const parent = process.ppid;
      const timer = setInterval(async () => {
        if (process.ppid === parent) return;
        clearInterval(timer);
        console.log(await call(), await call());
      }, 10);
    })`;
  const folder = scratch();
  const { child, output, result } = start(node, [cli, "record", join(folder, "tape.json"), "--", node, "-e", program], {
    env: { TMPDIR: folder },
  });
  await expect.poll(() => output.stdout, { timeout: 20_000 }).toContain('"live"');
  expect(statSync(dirname(output.stdout.split("\n")[0])).mode & 0o777).toBe(0o700);
  child.kill("SIGKILL");
  expect((await result).stdout).toMatch(/ ERR_OFFTAPE_FAILED\n$/);
  expect(server.hits).toHaveLength(1);
});

test("a server that one process starts is the program's own in another", async () => {
  const client = `fetch("http://localhost:" + process.argv[1]).then((r) => r.text()).then(console.log)`;
  const program = `
    const server = require("http").createServer(async (_, response) => response.end(await (await fetch("${API}/inner")).text()));
    server.listen(0, () => require("child_process")
      .spawn(process.execPath, ["-e", ${JSON.stringify(client)}, server.address().port], { stdio: "inherit" })
      .on("exit", () => server.close()))`;
  const replayed = await wrapped("replay", tapeOf("inner"), [node, "-e", program]);
  expect(replayed).toMatchObject({ stdout: `${API}/inner\n`, summary: { passed: true } });
});

test("a key that dotenv loads between two calls is kept off disk", async () => {
  const server = await origin(({ body }) => String(body));
  const path = join(scratch(), "tape.json");
  const program = `
    await fetch("${server.url}");
    process.env.SHOP_API_KEY = ["Zq81", "vLw0", "pXe7", "Tm42"].join("");
    await fetch("${server.url}", { method: "POST", body: "note " + process.env.SHOP_API_KEY })`;
  expect(await wrapped("record", path, [node, "--input-type=module", "-e", program])).toMatchObject({ status: 0 });
  expect(readFileSync(path, "utf8")).toContain("note [redacted]");
  expect(readFileSync(path, "utf8")).not.toContain("Zq81");
});

test("with the recorded clock, Date starts at the time of recording", async () => {
  const path = join(scratch({ "tape.json": { ...cassetteOf(), recordedAt: "2020-02-03T04:05:06.000Z" } }), "tape.json");
  const program = `class Later extends Date {}
    console.log(JSON.stringify([new Date(), new Date(Date.now()), new Date(Date()), new Later(), new Date(0), new Date().constructor === Date]))`;
  const then = expect.stringMatching(/^2020-02-03T04:05/);
  const dates = printed(await wrapped("replay", path, [node, "-e", program], { clock: "recorded" }));
  expect(dates).toEqual([then, then, then, then, "1970-01-01T00:00:00.000Z", true]);
});

test("the innermost run takes a call, and an outer replay stops what the inner one would let out", async () => {
  const server = await origin(() => "live");
  const program = `
    const { withCassette } = require("offtape");
    const { execFileSync } = require("child_process");
    const status = async (path) => (await fetch("${server.url}" + path)).status;
    const child = (...args) => execFileSync(process.execPath, args, { encoding: "utf8", stdio: "pipe" });
    const viaCli = (...args) => child(${JSON.stringify(cli)}, ...args);
    const get = ${JSON.stringify(get)};
    const statusOf = (path) => ["--", process.execPath, "-e", 'fetch("${server.url}' + path + '").then((r) => console.log(r.status))'];
    (async () => console.log(JSON.stringify([
      await withCassette(process.argv[2], { allowHost: "127.0.0.1" }, async () => [child(get, "inner"), await status("/allowed")]),
      await withCassette("new.json", { mode: "record" }, () => status("/recorded")),
      viaCli("replay", process.argv[2], "--", process.execPath, get, "inner"),
      viaCli("record", "cli.json", ...statusOf("/by-cli")),
      child(get, "outer"),
    ])))()`;
  const cwd = project({ "nested.cjs": program });
  const replayed = await wrapped("replay", tapeOf("outer"), [node, "nested.cjs", tapeOf("inner")], { cwd });
  expect(printed(replayed)).toEqual([[`${API}/inner`, 424], 424, `${API}/inner`, "424\n", `${API}/outer`]);
  expect(replayed.summary.misses.map(({ url }) => url.split("/").at(-1))).toEqual(["allowed", "recorded", "by-cli"]);
  expect(server.connections()).toBe(0);
});

test("npx downloads for real during a replay, and what it and npm run start is captured", async () => {
  const folder = scratch({
    "package/package.json": { name: "tool", version: "1.0.0", bin: "get.cjs" },
    "package/get.cjs": `#!/usr/bin/env node\n${readFileSync(get, "utf8")}`,
    "app/package.json": { scripts: { go: "npx --yes tool launched" } },
  });
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd: folder });
  const registry = await origin(({ url }, response) => {
    const version = {
      name: "tool",
      version: "1.0.0",
      bin: { tool: "get.cjs" },
      dist: { tarball: `${registry.url}/tool.tgz` },
    };
    if (url === "/tool") return { name: "tool", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } };
    response.writeHead(url === "/tool.tgz" ? 200 : 404).end(url === "/tool.tgz" ? tarball : "");
  });
  const env = { npm_config_registry: registry.url, npm_config_cache: join(folder, "cache") };
  const replayed = await wrapped("replay", tapeOf("launched"), ["npm", "--silent", "run", "go"], {
    env,
    cwd: join(folder, "app"),
  });
  expect(replayed).toMatchObject({ status: 0, stdout: `${API}/launched`, summary: { passed: true } });
  expect(replayed.summary.notices.join()).toContain("127.0.0.1");
  expect(registry.hits.map(({ url }) => url)).toContain("/tool.tgz");
});
