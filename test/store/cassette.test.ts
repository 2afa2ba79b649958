import { constants } from "node:buffer";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sessionOf } from "../../src/interaction/recording.ts";
import { splitCassette } from "../../src/store/cassette/split.ts";
import { openStore } from "../../src/store/open.ts";
import { root, scratch } from "../support/run.ts";
import { AWKWARD_JSON, anySession, call, JSON_TYPE, put, session } from "./sessions.ts";

const published = new Validator(JSON.parse(readFileSync(join(root, "schemas/cassette.schema.json"), "utf8")), "7");
const URL = "https://api.test/a";

function load(content) {
  const path = join(scratch({ "c.json": content }), "c.json");
  return sessionOf(openStore({ path, readOnly: true }).read("default"));
}

const mock = (...interactions) => ({ version: 1, interactions });

function textOf(...sessions) {
  const path = join(scratch(), "c.json");
  for (const written of sessions) put(openStore({ path }), written);
  return readFileSync(path, "utf8");
}

test("recording again keeps the cassette's $schema", () => {
  const path = join(scratch({ "c.json": { $schema: "../schema.json", ...mock() } }), "c.json");
  put(openStore({ path }), session([call(URL)]));
  expect(readFileSync(path, "utf8")).toMatch(/^\{\n {2}"\$schema": "..\/schema.json",\n {2}"version": 1,/);
});

test("a cassette reads well: a header a line, JSON as JSON, text by line and streams by chunk", () => {
  const events = { headers: [], chunks: [9, 9].map((size, at) => ({ size, atMs: 10 * at })) };
  const text = textOf(
    session([
      call("/json", '{\n    "price": 1.10,\n    "tags": []\n}\n', { caseId: "price" }),
      call("/text", "one\ntwo", { response: { headers: [] } }),
      call("/events", "data: 1\n\ndata: 2\n\n", { response: events }),
      call("/bytes", [0, 255], { response: { headers: [] } }),
    ]),
  );
  expect(text).toMatchInlineSnapshot(`
    "{
      "version": 1,
      "recordedAt": "2026-01-02T03:04:05.000Z",
      "salt": "salt",
      "interactions": [
        {
          "case": "price",
          "startMs": 0,
          "request": {
            "method": "GET",
            "url": "https://api.test/json",
            "headers": []
          },
          "response": {
            "status": 200,
            "atMs": 5,
            "headers": [
              ["content-type", "application/json"]
            ],
            "layout": { "indent": 4, "finalNewline": true },
            "json": {
              "price": 1.10,
              "tags": []
            }
          }
        },
        {
          "startMs": 0,
          "request": {
            "method": "GET",
            "url": "https://api.test/text",
            "headers": []
          },
          "response": {
            "status": 200,
            "atMs": 5,
            "headers": [],
            "text": [
              "one\\n",
              "two"
            ]
          }
        },
        {
          "startMs": 0,
          "request": {
            "method": "GET",
            "url": "https://api.test/events",
            "headers": []
          },
          "response": {
            "status": 200,
            "atMs": 5,
            "headers": [],
            "chunks": [
              { "atMs": 0, "text": "data: 1\\n\\n" },
              { "atMs": 10, "text": "data: 2\\n\\n" }
            ]
          }
        },
        {
          "startMs": 0,
          "request": {
            "method": "GET",
            "url": "https://api.test/bytes",
            "headers": []
          },
          "response": {
            "status": 200,
            "atMs": 5,
            "headers": [],
            "base64": "AP8="
          }
        }
      ]
    }
    "
  `);
});

test("JSON that JavaScript would change is still shown as JSON, and comes back the same", () => {
  const text = textOf(session(AWKWARD_JSON.map((body) => call("/a", body))));
  expect(JSON.parse(text).interactions.map(({ response }) => typeof response.json)).toEqual(Array(4).fill("object"));
  expect(load(text).interactions.map(({ outcome }) => String(outcome.body))).toEqual(AWKWARD_JSON);
});

test("CRLF, a BOM and other indentation change nothing", () => {
  const written = session([call("/a", '{\n  "a": "x\\r\\n"\n}'), call("/b", "one\r\ntwo\n")]);
  const text = textOf(written);
  for (const variant of [`\ufeff${text.replaceAll("\n", "\r\n")}`, JSON.stringify(JSON.parse(text), null, "\t")]) {
    expect(load(variant)).toEqual(written);
  }
});

test("every cassette that offtape writes fits the published schema, and a wrong one does not", () => {
  const sessions = fc.sample(anySession, { seed: 3, numRuns: 12 });
  expect(published.validate(JSON.parse(textOf(...sessions))).errors).toEqual([]);
  for (const one of sessions) expect(published.validate(JSON.parse(textOf(one))).errors).toEqual([]);
  expect(published.validate(mock({ request: { url: URL }, response: { stauts: 200 } })).valid).toBe(false);
});

test("a hand-written cassette gets defaults", () => {
  const cassette = mock(
    { request: { url: "HTTPS://API.test:443?q=1#top" }, response: { json: null } },
    {
      request: { method: "post", url: URL, headers: { accept: "text/plain" }, json: { n: 1 } },
      response: { status: 201, headers: { "retry-after": 1, "set-cookie": ["a=1", "b=2"] }, text: "made" },
    },
    { request: { url: URL }, response: { chunks: [{ text: "a" }, { base64: "Yg==", atMs: 50 }], end: "open" } },
    { request: { url: URL }, error: { code: "ECONNRESET" } },
  );
  expect(published.validate(cassette).errors).toEqual([]);
  const { status, interactions } = load(cassette);
  expect(status).toBe("completed");
  expect(interactions).toMatchObject([
    {
      request: { method: "GET", url: "https://api.test/?q=1", headers: [], unknown: ["headers"] },
      outcome: { status: 200, headers: [JSON_TYPE], body: Buffer.from("null") },
    },
    {
      request: { method: "POST", headers: [["accept", "text/plain"], JSON_TYPE], body: Buffer.from('{"n":1}') },
      outcome: {
        headers: [
          ["retry-after", "1"],
          ["set-cookie", "a=1"],
          ["set-cookie", "b=2"],
        ],
      },
    },
    {
      outcome: {
        body: Buffer.from("ab"),
        chunks: [
          { size: 1, atMs: 0 },
          { size: 1, atMs: 50 },
        ],
        end: "open",
      },
    },
    { outcome: { kind: "error", code: "ECONNRESET" } },
  ]);
  expect(interactions[1].request.unknown).toBeUndefined();
});

test("a big integer in a hand-written body is not rounded", () => {
  const text = `{"version":1,"interactions":[{"response":{"json": { "id": 9007199254740993 }},"request":{"url":"${URL}"}}]}`;
  expect(String(load(text).interactions[0].outcome.body)).toBe('{"id":9007199254740993}');
});

test("a body is accepted exactly when JSON.parse accepts it, and keeps its meaning", () => {
  const tokens = fc.constantFrom(
    ...'{ } [ ] , : " \\ "a" "é" "\\u00e9" \\u 0 1 - . e + true nul'.split(" "),
    " ",
    "\n",
    "\v",
  );
  const spoiled = fc
    .tuple(fc.json({ maxDepth: 2 }), fc.nat(), fc.nat(1), fc.option(tokens))
    .map(([json, at, cut, token]) => [...json].toSpliced(at % json.length, cut, token ?? "").join(""));
  const attempt = (parse) => {
    try {
      return parse();
    } catch {
      return "refused";
    }
  };
  const agrees = fc.property(fc.oneof(spoiled, fc.string({ unit: tokens, maxLength: 6 })), (json) => {
    const file = `{"response":{"json":${json}}}`;
    const ours = attempt(() => JSON.parse(splitCassette(Buffer.from(file)).bodies.at(-1).toString()));
    expect(ours).toEqual(attempt(() => JSON.parse(file).response.json));
  });
  fc.assert(agrees, { seed: 5, numRuns: 5000 });
});

const one = (response, request = { url: URL }) => mock({ request, response });

test.each([
  ["a mistyped key", one({ stauts: 200 }), /interactions\[0\]\.response\.stauts: unknown key\. Did you mean "status"/],
  [
    "another recorder's word for a key",
    one({ code: 200 }, { uri: URL }),
    /request\.uri: unknown key\. Did you mean "url"/,
  ],
  ["a relative URL", one({}, { url: "/a" }), /interactions\[0\]\.request\.url: write a whole URL/],
  ["a bad port", one({}, { url: "http://a.test:99999/" }), /interactions\[0\]\.request\.url: its host or port/],
  ["two bodies", one({ json: 1, text: "1" }), /interactions\[0\]\.response: give only one of/],
  ["no outcome", one(undefined), /interactions\[0\]: give exactly one of/],
  ["headers as lines", one({ headers: ["a: b"] }), /response\.headers\[0\]: expected/],
  ["a header that cannot be sent", one({ headers: { a: "b\nc" } }), /response\.headers\.a: a header holds one line/],
  ["chunks of an edited body", one({ text: "abc", chunks: [{ size: 1 }] }), /chunks: their sizes do not add up/],
  ["no version", { interactions: [] }, /version: is missing/],
  ["a newer version", { version: 2, interactions: [{ new: 1 }] }, /a newer offtape wrote it.*Upgrade/],
  ["merge-conflict markers", '{\n<<<<<<< HEAD\n"a": 1\n=======\n>>>>>>> x\n}', /line 2 has a merge-conflict marker/],
  [
    "a syntax error in a body",
    '{"interactions":[{"response":{\n"json": [1 2]}}]}',
    /line 2, column 12: expected a comma/,
  ],
  ["UTF-16", Buffer.from("\ufeff{}", "utf16le"), /not UTF-8/],
  ["nock's file", [{ scope: "https://api.test:443" }], /it is a nock recording.*offtape convert/],
  ["vcrpy's file", mock({ request: { uri: URL }, response: { status: { code: 200 } } }), /vcrpy.*offtape convert/],
])("%s is refused with the file and the cause", (_, content, cause) => {
  expect(() => load(content)).toThrow(cause);
  expect(() => load(content)).toThrow(/^\S+c\.json/);
});

test("a cassette too large for a string is refused unread, and points to SQLite", () => {
  const path = join(scratch({ "c.json": "{" }), "c.json");
  truncateSync(path, constants.MAX_STRING_LENGTH + 1);
  expect(() => openStore({ path }).read("default")).toThrow(/c\.json: a JSON cassette holds at most 512 MiB.*SQLite/);
});
