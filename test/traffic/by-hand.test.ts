import { join } from "node:path";
import zlib from "node:zlib";
import { expect, test } from "vitest";
import { offtape, scratch } from "../support/run.ts";
import { fixture, resultsOf, untilFileEnds } from "./three-ways.ts";

const get = (path, response) => ({ request: { url: `http://api.test${path}` }, response });
const frames = [
  { from: "client", text: "ping" },
  { from: "server", text: "pong" },
];
const interactions = [
  get("/wrong-length", { headers: { "Content-Length": 2 }, text: "longer than that" }),
  get("/no-length", { text: "any length" }),
  get("/zstd", { headers: { "Content-Encoding": "zstd" }, chunks: [{ text: "zs" }, { text: "td" }] }),
  get("/slow", { chunks: [{ text: "sl" }, { atMs: 700, text: "ow" }] }),
  get("/quick", { text: "quick" }),
  get("/gzip-stream", { headers: { "Content-Encoding": "gzip" }, text: "data: 1\n\n", end: "open" }),
  { request: { url: "ws://api.test/socket" }, response: { status: 101, frames } },
  { request: { url: "https://gone.test/" }, error: { code: "ENOTFOUND" } },
];
const path = join(scratch({ "tape.json": { version: 1, interactions } }, untilFileEnds()), "tape.json");
const replay = (flags, settings, env) =>
  offtape(["replay", path, ...flags, "--", process.execPath, fixture("by-hand.mjs"), JSON.stringify(settings)], {
    env,
  });

const results = resultsOf(await replay(["--timing", "recorded"], {}));

test("a body is framed by its real length", () => {
  expect(results.wrongLength).toMatchObject({ body: "longer than that", headers: ["Content-Length", "16"] });
  expect(results.noLength.body).toBe("any length");
});

test("zstd replays on every Node", () => {
  const wire = Buffer.from(results.zstd.body, "latin1");
  if ("zstdDecompressSync" in zlib) expect(`${zlib.zstdDecompressSync(wire)}`).toBe("zstd");
  // A frame of two uncompressed blocks and an empty last one.
  else expect(wire.toString("hex")).toBe(["28b52ffd0038", "1000007a73", "1000007464", "010000"].join(""));
});

test("each chunk of a compressed stream can be decoded when it arrives", () => {
  expect(results.gzipStream).toBe("data: 1\n\n");
});

test("--timing recorded keeps to the times of chunks", () => {
  expect(results.order).toEqual(["quick", "slow"]);
});

test("an unknown host fails with its code", () => {
  expect(results.unknownHost).toEqual({ error: "ENOTFOUND" });
});

test("a WebSocket needs no handshake headers, and closes when its frames run out", () => {
  expect(results.webSocket).toEqual(["pong", 1000]);
});

test("a switch to another protocol is refused, and fails the run", async () => {
  const { status, stdout, stderr } = await replay(["--allow-unused"], { only: "upgrade" }, { UPGRADE: "1" });
  expect({ status, stdout }).toEqual({ status: 1, stdout: '{"upgrade":{"error":"ERR_OFFTAPE_MISS"}}' });
  expect(stderr).toContain("only WebSocket can be recorded");
});
