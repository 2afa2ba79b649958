import zlib from "node:zlib";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { origin } from "../support/origin.ts";
import { threeWays } from "./three-ways.ts";

const PACK = { gzip: zlib.gzipSync, deflate: zlib.deflateSync, br: zlib.brotliCompressSync };
const TYPES = ["application/json", "text/plain; charset=utf-16", "text/event-stream", "application/xml", "image/png"];

const text = (arbitrary) => arbitrary.map((value) => Buffer.from(value));
const bytes = fc.oneof(
  text(fc.uint8Array({ maxLength: 300, size: "max" })),
  text(fc.string({ unit: "binary" })),
  text(fc.json()),
  text(fc.tuple(fc.jsonValue(), fc.nat(4)).map(([value, indent]) => JSON.stringify(value, null, indent))),
  text(fc.array(fc.json({ maxDepth: 1 })).map((events) => events.map((data) => `data: ${data}\r\n\r\n`).join(""))),
);
const header = fc.tuple(
  fc.stringMatching(/^[Xx]-[a-cA-C\d]{1,3}$/),
  fc.stringMatching(/^([!-~\xa1-\xff][ -~]{0,20}[!-~])?$/),
);
const anyResponse = fc.record({
  status: fc.oneof(fc.constantFrom(200, 204, 304), fc.integer({ min: 200, max: 599 })),
  statusText: fc.option(fc.stringMatching(/^[A-Za-z]{0,8}$/), { nil: undefined, freq: 2 }),
  type: fc.constantFrom(...TYPES),
  headers: fc.array(header, { maxLength: 5 }),
  body: bytes,
  // `true` claims a coding for bytes that have none.
  coding: fc.option(fc.tuple(fc.constantFrom(...Object.keys(PACK)), fc.boolean()), { nil: [], freq: 2 }),
  cuts: fc.option(fc.array(fc.nat(300), { maxLength: 4 }), { freq: 2 }),
  trailers: fc.array(header, { maxLength: 2 }),
});

function send({ status, statusText, type, headers, body, coding: [coding, isFalse], cuts, trailers }, response) {
  const wire = coding && !isFalse ? PACK[coding](body) : body;
  const lines = [["Content-Type", type], ...headers];
  if (coding) lines.push(["Content-Encoding", coding]);
  if (!cuts) lines.push(["Content-Length", `${wire.length}`]);
  Object.assign(response, { sendDate: false }).writeHead(status, statusText, lines).addTrailers(trailers);
  const edges = [0, ...(cuts ?? []).map((cut) => cut % (wire.length + 1)).sort((a, b) => a - b)];
  for (const [index, edge] of edges.entries()) response.write(wire.subarray(edge, edges[index + 1]));
  response.end();
}

test.each([
  ["tape.json", 1],
  ["tape.db", 2],
])("any response without secrets replays byte for byte from %s", async (file, seed) => {
  const responses = fc.sample(anyResponse, { seed, numRuns: 100 });
  const api = await origin(({ url }, response) => send(responses[Number(url.slice(1))], response));
  const forms = responses.map(({ coding: [coding, isFalse], cuts }) => ({
    coding: !isFalse && coding,
    isChunked: !!cuts,
  }));
  const ways = await threeWays(
    "any-response.mjs",
    { url: api.url, forms },
    { servers: [api], finished: onTestFinished, file },
  );
  const expected = responses.map(({ status, body }) => ({
    status,
    body: status === 204 || status === 304 ? "" : body.toString("latin1"),
  }));
  expect(ways.same("responses")).toMatchObject(expected);
});
