// Other recorders' files.
import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { IMPORTERS } from "../../../src/convert/import.ts";
import { damagedFile } from "./damage.ts";
import { converted, useEveryWay } from "./stores.ts";
import { verdictOn } from "./verdict.ts";

const [method, url, body] = ["POST", "https://api.test/orders?page=1", '{"id":1}'];
const headers = { "Content-Type": ["application/json"], Date: ["Fri, 02 Jan 2026 03:04:05 GMT"] };
const zipped = gzipSync(body);
const status = { code: 200, message: "OK" };

const har = (name, content, more) => ({
  log: {
    creator: { name },
    entries: [0, 1].map((order) => ({
      startedDateTime: `2026-01-02T03:04:0${order}.000Z`,
      request: { method, url, headers: [{ name: "cookie", value: "a=1" }], postData: { text: body, params: [] } },
      response: { status: 200, statusText: "OK", headers: [{ name: "content-encoding", value: "gzip" }], content },
      timings: { wait: 3 },
      _order: order,
      ...more,
    })),
  },
});

const SAMPLES = {
  nock: [
    { scope: "https://api.test:443", method, path: "/orders", body: { id: 1 }, status: 200, response: { id: 1 } },
    {
      scope: "http://api.test",
      port: 8080,
      method,
      path: "/",
      reqheaders: { accept: "*/*" },
      rawHeaders: ["Content-Encoding", "gzip"],
      response: [zipped.toString("hex")],
    },
  ],
  vcrpy: {
    interactions: [
      { request: { method, uri: url, headers, body }, response: { status, headers, body: { string: body } } },
      { request: { method, uri: url, body: { state: [body] } }, response: { status_code: 200, content: body } },
    ],
  },
  "Polly.js": har("Polly.JS", { encoding: "base64", text: JSON.stringify([zipped.toString("base64")]) }, { _id: "a" }),
  "go-vcr": {
    interactions: [
      { request: { method, url, headers, body }, response: { code: 200, status: "200 OK", body, duration: "1.5ms" } },
    ],
  },
  "Ruby VCR": {
    http_interactions: [
      {
        request: { method, uri: url, headers, body: { encoding: "ISO-8859-1", string: "key=<API_KEY>" } },
        response: { status, headers, body: { base64_string: zipped.toString("base64") } },
        recorded_at: headers.Date[0],
      },
    ],
  },
  HAR: har(
    "Chrome",
    { size: 8, text: body },
    { _webSocketMessages: [{ type: "send", time: 1, opcode: 1, data: "a" }] },
  ),
};

assert.deepEqual(Object.keys(SAMPLES), Object.keys(IMPORTERS), "every importer needs a sample");

export async function importers(random) {
  const recorder = random.pick(Object.keys(SAMPLES));
  const isYaml = /vcr/i.test(recorder) && random.below(2) === 0;
  const path = isYaml ? "input.yaml" : "input.json";
  const output = random.pick(["imported.json", "imported.db"]);
  writeFileSync(path, damagedFile(SAMPLES[recorder], random, isYaml));
  rmSync(output, { force: true });
  const verdict = await verdictOn(path, () => converted(path, output));
  assert.equal(existsSync(output), verdict === "accepted");
  if (verdict === "accepted") await useEveryWay(output, random);
  return `${recorder} ${verdict}`;
}
