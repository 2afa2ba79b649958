import { once } from "node:events";
import http, { get as importedByName } from "node:http";
import http2 from "node:http2";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { withCassette } from "offtape";
import supertest from "supertest";
import { ProxyAgent, request as undiciRequest } from "undici";
import { expect, onTestFinished, test, vi } from "vitest";
import { origin } from "../support/origin.ts";
import { run, scratch } from "../support/run.ts";
import { clients, exercise } from "./fixtures/clients.mjs";
import { cassetteOf, printed, project } from "./harness.ts";

const answerTo = async (request) => text((await once(request, "response"))[0]);

/** A cassette in which `url` gives `answer`, `times` times. */
function answering(url, answer, times = 1) {
  const interactions = Array(times).fill({ request: { method: "GET", url }, response: { status: 200, text: answer } });
  return join(scratch({ "tape.json": { version: 1, interactions } }), "tape.json");
}

test.for(Object.keys(clients))("%s, with a socket pooled earlier, is captured and then let go", async (name) => {
  const server = await origin(({ method, url }) => `${method} ${url}`);
  const send = await clients[name]();
  const calls = () => exercise(send, [server.url]);
  const path = join(scratch(), "tape.json");
  const live = await calls();

  expect(await withCassette(path, { mode: "record" }, calls)).toEqual(live);
  expect(await calls()).toEqual(live);
  expect(server.hits).toHaveLength(6);
  expect(await withCassette(path, calls)).toEqual(live);
  expect(server.hits).toHaveLength(6);
  expect(await calls()).toEqual(live);
  expect(server.hits).toHaveLength(8);
});

test("concurrent cassettes each get their own answers from one URL, on shared sockets", async () => {
  const server = await origin(() => "live");
  const h2 = await origin((_hit, response) => void response.end("live"), { create: http2.createServer });
  const session = http2.connect(h2.url);
  await text(session.request());
  onTestFinished(() => session.destroy());
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const dispatcher = new ProxyAgent("http://proxy.example.test");
  const senders = [
    () => answerTo(importedByName(server.url)),
    () => answerTo(http.get(server.url, { agent })),
    async () => (await fetch(server.url)).text(),
    async () => (await fetch(new Request(server.url))).text(),
    async () => (await undiciRequest(server.url, { dispatcher })).body.text(),
    () => text(session.request()),
  ];
  const ROUNDS = 5;
  let waiting = 3;
  const { promise: allDone, resolve } = ((box) => ({ promise: new Promise((done) => (box = done)), resolve: box }))();
  const play = (name) =>
    withCassette(answering(server.url, name, senders.length * ROUNDS), async () => {
      const answers = [];
      for (let round = 0; round < ROUNDS; round++) answers.push(...(await Promise.all(senders.map((send) => send()))));
      if (--waiting === 0) resolve();
      await allDone;
      return [...new Set(answers)];
    });
  expect(await Promise.all(["a", "b", "c"].map(play))).toEqual([["a"], ["b"], ["c"]]);
  expect([server.connections(), h2.hits.length]).toEqual([0, 1]);
  expect(await text(session.request())).toBe("live");
});

test("a call with no context belongs to the only open cassette, and is a miss if there are several", async () => {
  const server = await origin(() => "live");
  const open = (path) => {
    let close: (value?: unknown) => void;
    const ended = withCassette(path, () => new Promise((resolve) => (close = resolve)));
    return () => close() ?? ended;
  };
  const closeFirst = open(answering(server.url, "only"));
  expect(await (await fetch(server.url)).text()).toBe("only");

  const closeSecond = open(join(scratch({ "tape.json": cassetteOf() }), "tape.json"));
  await expect(fetch(server.url)).rejects.toMatchObject({ cause: { code: "ERR_OFFTAPE_MISS" } });
  await expect(closeFirst()).rejects.toThrow("several cassettes are open");
  await expect(closeSecond()).rejects.toThrow("several cassettes are open");
  expect(server.connections()).toBe(0);
});

test("a supertest app runs on replay, and its calls belong to the cassette that started it", async () => {
  const url = "https://api.example.test/price";
  const app = async (_request, response) => response.end(await (await fetch(url)).text());
  const play = (price) => withCassette(answering(url, price), async () => (await supertest(app).get("/")).text);
  expect(await Promise.all([play("1"), play("2")])).toEqual(["1", "2"]);
});

test("replay answers under fake timers, and leaves a mock of fetch in place", async () => {
  const url = "http://api.example.test/";
  const spy = vi.spyOn(globalThis, "fetch");
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers() && spy.mockRestore());
  const calls = async () => [await (await fetch(url)).text(), await answerTo(http.get(url))];
  expect(await withCassette(answering(url, "ok", 2), calls)).toEqual(["ok", "ok"]);
  expect(spy).toHaveBeenCalledOnce();
});

test("a cassette opens no listening socket, and afterwards everything is as it was", async () => {
  const program = `
    const modules = ["net", "tls", "http", "http2", "dns", "dgram", "child_process", "worker_threads"].map(require);
    const owners = [globalThis, Date, Date.prototype, modules[4].promises, process.binding("spawn_sync")].concat(
      modules, modules.flatMap((exports) => ["Socket", "Server", "Agent", "ClientRequest", "ChildProcess", "MessagePort"].flatMap((name) => exports[name]?.prototype ?? [])));
    const names = ["fetch", "Date", "now", "constructor", "connect", "_listen2", "createSecureContext", "addRequest", "createSocket", "onSocket", "lookup", "send", "spawn", "Worker", "postMessage"];
    const members = () => owners.flatMap((owner) => names.map((name) => owner[name]));
    const { withCassette } = require("offtape");
    const before = members();
    const changed = () => members().filter((member, index) => member !== before[index]).length;
    const get = (url) => new Promise((done) => modules[2].get(url, (response) => response.resume().on("end", done)));
    withCassette("tape.json", { clock: "recorded" }, async () => {
      await get("http://api.example.test/");
      return { isPatched: changed() > 10, year: new Date().getFullYear(), sockets: process.getActiveResourcesInfo().filter((name) => /Server|TCP/.test(name)) };
    }).then((during) => console.log(JSON.stringify({
      during, changed: changed(), pooled: Object.keys(modules[2].globalAgent.freeSockets),
      isWatched: require("diagnostics_channel").hasSubscribers("undici:request:create"),
    })));`;
  const tape = { ...cassetteOf("http://api.example.test/"), recordedAt: "2020-06-01T00:00:00.000Z" };
  const cwd = project({ "after.cjs": program, "tape.json": tape });
  expect(printed(await run(process.execPath, ["after.cjs"], { cwd }))).toEqual({
    during: { isPatched: true, year: 2020, sockets: [] },
    changed: 0,
    pooled: [],
    isWatched: false,
  });
});
