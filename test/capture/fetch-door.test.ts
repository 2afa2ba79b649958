// The fetch door must be invisible: every call here is replayed through it and through the real fetch, and compared.
import { channel } from "node:diagnostics_channel";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { withCassette } from "offtape";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { origin } from "../support/origin.ts";
import { scratch } from "../support/run.ts";
import { cassetteOf } from "./harness.ts";

const API = "https://api.example.test";
const realFetch = fetch;

/** These vary with the version of Node, and never decide a match. */
const TRANSPORT = /^(accept-encoding|connection|content-length|sec-fetch-mode):/;

const RESPONSES = {
  "/json": (response) => response.setHeader("content-type", "application/json").end('\ufeff{"a":"é"}'),
  "/form": (response) => response.setHeader("content-type", "application/x-www-form-urlencoded").end("a=1"),
  "/bytes": (response) => response.end(Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))),
  "/empty": (response) => response.end(),
  "/chunks": (response) => response.write("[1,", () => setImmediate(() => response.end("2]"))),
  "/gzip": (response) => response.setHeader("content-encoding", "gzip").end(gzipSync("packed")),
  "/lines": (response) =>
    response.writeHead(418, "Short", ["x-a", "1", "X-A", "é", "set-cookie", "a=", "set-cookie", "b="]).end(),
  "/204": (response) => response.writeHead(204).end(),
  "/404": (response) => response.writeHead(404, { "content-length": 2 }).end("no"),
  "/moved": (response) => response.writeHead(302, { location: "/json" }).end(),
  "/again": (response) => response.writeHead(307, { location: "/json" }).end(),
  "/denied": (response) => response.writeHead(401).end(),
  "/broken": (response) => response.socket.resetAndDestroy(),
};

const post = (body, headers) => ({ method: "POST", body, headers });

/** Arguments that the door must answer itself. */
const PLAIN = [
  ...["/json", "/form", "/bytes", "/empty", "/chunks", "/gzip", "/lines", "/204", "/404"].map((path) => [API + path]),
  ["http://API.example.test:80/a/../json?q=a b&é"],
  [new URL("/json", API), { method: "head", headers: new Headers({ Accept: "text/csv" }), redirect: "manual" }],
  [`${API}/json`, post("text é\ud800", [["User-Agent", "mine"]])],
  [`${API}/json`, post("{}", { "Content-Type": "application/json", "accept-encoding": "gzip" })],
  [`${API}/json`, post(new URLSearchParams({ a: "b c" }))],
  [`${API}/json`, post(Buffer.from("xbytes").subarray(1))],
  [`${API}/json`, { method: "PUT" }],
  [`${API}/json`, { method: "DELETE", body: "x", unknownOption: 1 }],
];

/** Arguments and answers that it must leave to the real fetch. */
const OTHERS = [
  [`${API}/moved`],
  [`${API}/moved`, { redirect: "manual" }],
  [`${API}/again`, post("twice")],
  [`${API}/denied`, { headers: { "x-b": "1" } }],
  [`${API}/broken`, post("once")],
  [`${API}/json#part`],
  [`${API}/json`, { headers: { range: "bytes=0-1" } }],
  [`${API}/json`, { headers: { "x-padded": " a ", "x-number": 1 } }],
  [`${API}/json`, { cache: "no-store" }],
  [`${API}/json`, { integrity: "sha256-wrong" }],
  [`${API}/json`, post(new Blob(["blob"], { type: "a/b" }))],
  [`${API}/json`, { body: "on a GET" }],
  [`${API}/json`, { headers: { "bad name": "1" } }],
  [`${API}/json`, { signal: AbortSignal.abort() }],
  ["https://user:pass@api.example.test/json"],
  ["https://api.example.test:25/json"],
  ["not a URL"],
];

const outcome = (action) =>
  Promise.resolve()
    .then(action)
    .catch((error) => `${error.name} ${error.cause?.code ?? ""}`);

const READERS = [
  (response) => response.text(),
  (response) => response.json(),
  async (response) => [...new Uint8Array(await response.arrayBuffer())],
  async (response) => (await response.blob()).type,
  async (response) => [...(await response.formData())],
  async (response) => (await response.body?.getReader({ mode: "byob" }).read(new Uint8Array(999)))?.value,
  async (response) => response.body && [...(await buffer(response.body))],
  async (response) => [await response.clone().text(), response.clone().url, await response.text()],
  (response) => new Response(response.body, response).text(),
];

async function observe(send, args, read) {
  const response = await send(...args);
  const { status, statusText, ok, url, type, redirected, bodyUsed, headers, constructor: kind } = response;
  return {
    head: { status, statusText, ok, url, type, redirected, bodyUsed, kind, headers: [...headers] },
    change: await outcome(() => headers.set("a", "b")),
    body: await outcome(() => read(response)),
    after: [response.bodyUsed, await outcome(() => response.text()), response.body?.locked],
  };
}

/** Counts the requests that the real fetch makes. */
function countRealRequests() {
  const count = { value: 0 };
  const created = channel("undici:request:create");
  const add = () => count.value++;
  created.subscribe(add);
  onTestFinished(() => void created.unsubscribe(add));
  return count;
}

async function record(calls) {
  const server = await origin(({ url }, response) => void RESPONSES[url.split("?")[0]](response));
  const path = join(scratch(), "tape.json");
  const upstream = [API, API.replace("https", "http")].map((base) => `${base}=${server.url}`);
  await withCassette(path, { mode: "record", upstream, showPaths: "*" }, calls);
  return path;
}

test.for([
  ["answers plain calls itself", PLAIN, READERS, true],
  ["leaves the rest to the real fetch, using each recording once", OTHERS, READERS.slice(0, 1), false],
])("the door %s, and neither the program nor the tape can tell", async ([, table, readers, isDirect]) => {
  const callAll = async (send) => {
    const results = [];
    for (const args of table) for (const read of readers) results.push(await outcome(() => observe(send, args, read)));
    return results;
  };
  const path = await record(() => callAll(fetch));
  const real = countRealRequests();
  const replay = async (send) => {
    const requests = [];
    const normalize = (request) => {
      const headers = request.headers.map(([name, value]) => `${name.toLowerCase()}: ${value}`).sort();
      requests.push({ ...request, headers: headers.filter((line) => !TRANSPORT.test(line)) });
      return request;
    };
    real.value = 0;
    const results = await withCassette(path, { normalize }, () => callAll(send));
    return { results, requests, realRequests: real.value };
  };

  const bySocket = await replay(realFetch);
  const byDoor = await replay((...args) => fetch(...args));
  expect(bySocket.realRequests).toBeGreaterThan(8);
  expect(byDoor).toEqual({ ...bySocket, realRequests: isDirect ? 0 : bySocket.realRequests });
});

test("an abort during the call, or before its body is read, is the same through both", async () => {
  const path = await record(async () => (await fetch(`${API}/json`)).text());
  const abortBoth = (send) =>
    withCassette(path, { allowRepeats: true }, async () => {
      const [early, late] = [new AbortController(), new AbortController()];
      const response = await send(`${API}/json`, { signal: late.signal });
      late.abort();
      const pending = send(`${API}/json`, { signal: early.signal });
      early.abort(new RangeError("mine"));
      return [await outcome(() => pending), await outcome(() => response.text())];
    });
  expect(await abortBoth(realFetch)).toEqual(["RangeError ", "AbortError "]);
  expect(await abortBoth((...args) => fetch(...args))).toEqual(["RangeError ", "AbortError "]);
});

test("a call that is aborted at once is not a miss, and one that is never awaited does not go live", async () => {
  const server = await origin(() => "live");
  const path = join(scratch({ "tape.json": cassetteOf() }), "tape.json");
  for (const send of [realFetch, (...args) => fetch(...args)]) {
    await withCassette(path, async () => {
      const controller = new AbortController();
      const pending = send(server.url, { signal: controller.signal });
      controller.abort();
      await expect(pending).rejects.toThrow("aborted");
    });
    const forget = () => void send(server.url).catch(() => {});
    await expect(withCassette(path, forget)).rejects.toMatchObject({ misses: [{ method: "GET" }] });
  }
  expect(server.connections()).toBe(0);
});

test("a global dispatcher of the program's own sees every call", async () => {
  const path = await record(async () => (await fetch(`${API}/json`)).text());
  const stock = getGlobalDispatcher();
  onTestFinished(() => setGlobalDispatcher(stock));
  setGlobalDispatcher(new Agent({ connect: { lookup: (_host, _options, done) => done(new Error("filtered")) } }));
  const replayed = withCassette(path, { allowUnused: true }, () => fetch(`${API}/json`));
  await expect(replayed).rejects.toMatchObject({ cause: { message: "filtered" } });
});
