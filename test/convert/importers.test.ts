import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { convert } from "../../src/convert/convert.ts";
import { sessionOf } from "../../src/interaction/recording.ts";
import { resolveSettings } from "../../src/options/resolve.ts";
import { openStore } from "../../src/store/open.ts";
import { scratch } from "../support/run.ts";

const settings = resolveSettings({ showPaths: "*" });
const URL = "https://api.test/a";
const zipped = gzipSync("unzipped");

function importIn(folder, name) {
  const [input, output] = [join(folder, name), join(folder, "out.json")];
  const { losses, imported } = convert({ input, output, force: true, settings, watch: (_, items) => items });
  const { interactions, ...info } = sessionOf(openStore({ path: output }).read("default"));
  const readable = (message) => ({ ...message, body: message.body?.toString("latin1") });
  const [requests, outcomes] = ["request", "outcome"].map((side) => interactions.map((one) => readable(one[side])));
  return { ...info, ...imported, losses: [...losses.keys()], requests, outcomes };
}

const imported = (content, name = "in.txt") => importIn(scratch({ [name]: content }), name);

const VCRPY = `interactions:
- request:
    body: !!python/object/new:_io.BytesIO
      state: !!python/tuple
      - !!binary |
        ZmlsZQ==
      - 0
      - null
    headers: {Accept: [text/csv]}
    method: PUT
    uri: https://api.test:443/a
  response:
    body:
      string: !!binary |
        ${zipped.toString("base64")}
    headers: &shared
      Content-Encoding: [gzip]
      Content-Length: ['999']
      Transfer-Encoding: [chunked]
      Date: ['Fri, 02 Jan 2026 03:04:05 GMT']
    status: {code: 200, message: Fine}
- request:
    body: !!python/object/apply:builtins.iter
      args:
      - [!!binary YQ==, !!python/unicode b]
      state: 0
    headers: {}
    method: POST
    uri: ${URL}
  response: {content: 1.10, headers: *shared, http_version: HTTP/1.1, status_code: 201}
- request: {body: {a: 1}, headers: {}, method: POST, uri: '${URL}'}
  response:
    body: {}
    headers:
    - !!python/tuple [Set-Cookie, [a=, b=]]
    status: {code: 404, message: null}
version: 1
`;

const GO_VCR = `---
version: 2
interactions:
  - id: 0
    request: {url: "${URL}?q=1", method: GET, host: api.test}
    response:
      body: |
        two
        lines
      headers: {Content-Length: ["2"], X-Cached: [no]}
      trailer: {Grpc-Status: ["0"]}
      status: 200 OK
      code: 200
      duration: 1m2.5s
`;

const RUBY_VCR = `---
http_interactions:
- request:
    method: post
    uri: https://<USER>:<PASSWORD>@api.test/accounts/<ACCOUNT>/a
    body: {encoding: UTF-8, string: 'day=<%= Date.today %>'}
    headers: {Authorization: [Bearer <TOKEN>]}
  response:
    status: {code: 200}
    headers: {}
    body: {encoding: ASCII-8BIT, string: !binary "AP8="}
  recorded_at: Fri, 02 Jan 2026 03:04:05 GMT
- request: {method: get, uri: '${URL}', body: {encoding: US-ASCII, base64_string: ''}, headers: {}}
  response:
    status: {code: 200, message: OK}
    body: {encoding: ISO-8859-1, string: "café <%= 1 %>"}
recorded_with: VCR 6.1.0
`;

const entry = (request = {}, response = {}, more = {}) => ({
  startedDateTime: "2026-01-02T03:04:05.000Z",
  request: { method: "GET", url: URL, headers: [], ...request },
  response: { status: 200, headers: [], content: { size: 0 }, ...response },
  ...more,
});
const har = (entries, name = "a browser") => ({ log: { creator: { name }, entries } });
const nock = (more) => ({ scope: "https://api.test:443", method: "post", path: "/a", body: "", ...more });

test("vcrpy: Python's tags, compressed bodies, stale headers and the httpx form", () => {
  const [encoding, date] = [
    ["Content-Encoding", "gzip"],
    ["Date", "Fri, 02 Jan 2026 03:04:05 GMT"],
  ];
  expect(imported(`\ufeff${VCRPY.replaceAll("\n", "\r\n")}`)).toMatchObject({
    recorder: "vcrpy",
    recordedAt: "2026-01-02T03:04:05.000Z",
    requests: [
      { url: URL, body: "file", headers: [["Accept", "text/csv"]], unknown: ["headers"] },
      { body: "ab" },
      { unknown: ["headers", "body"] },
    ],
    outcomes: [
      { statusText: "Fine", body: "unzipped", headers: [encoding, date] },
      { status: 201, body: "1.10" },
      {
        status: 404,
        body: "",
        headers: [
          ["Set-Cookie", "a="],
          ["Set-Cookie", "b="],
        ],
      },
    ],
    losses: [expect.stringContaining("any body matches")],
  });
});

test("go-vcr: omitted fields, durations and trailers", () => {
  const headers = [
    ["Content-Length", "10"],
    ["X-Cached", "no"],
  ];
  expect(imported(GO_VCR)).toMatchObject({
    recorder: "go-vcr",
    requests: [{ url: `${URL}?q=1`, body: "", unknown: ["headers"] }],
    outcomes: [{ status: 200, body: "two\nlines\n", headers, atMs: 62_500, trailers: [["Grpc-Status", "0"]] }],
  });
});

test.each([
  ["in.yml", RUBY_VCR],
  ["in.zz", deflateSync(RUBY_VCR)],
])("Ruby VCR in %s: binary, encodings, placeholders, and ERB that is never run", (name, content) => {
  expect(imported(content, name)).toMatchObject({
    recorder: "Ruby VCR",
    recordedAt: "2026-01-02T03:04:05.000Z",
    requests: [
      {
        method: "POST",
        url: "https://api.test/accounts/[redacted]/a",
        body: "day=[redacted]",
        credentials: { auth: "[redacted]" },
      },
      { method: "GET", body: "" },
    ],
    outcomes: [{ body: "\0\xff" }, { body: "caf\xe9 <%= 1 %>" }],
    losses: [expect.stringContaining("ERB")],
  });
});

test("nock: the forms of older and newer versions", () => {
  const hex = zipped.toString("hex");
  const result = imported(
    [
      nock({ rawHeaders: ["Content-Encoding", "gzip", "A", "1", "A", "2"], response: [hex.slice(0, 8), hex.slice(8)] }),
      nock({ scope: "http://::1:8080", body: undefined, headers: { a: ["1"] }, reply: "418", response: ["ab", "cd"] }),
      nock({
        body: { response: { json: 1 } },
        reqheaders: { accept: "text/csv" },
        response: "cafe",
        badheaders: ["a"],
      }),
    ],
    "in.json",
  );
  expect(result).toMatchObject({
    requests: [
      { url: URL, method: "POST" },
      { url: "http://[::1]:8080/a", unknown: ["headers", "body"] },
      { body: '{"response":{"json":1}}', headers: [["accept", "text/csv"]] },
    ],
    outcomes: [
      {
        body: "unzipped",
        headers: [
          ["Content-Encoding", "gzip"],
          ["A", "1"],
          ["A", "2"],
        ],
      },
      { status: 418, body: '["ab","cd"]', headers: [["a", "1"]] },
      { body: "cafe" },
    ],
  });
  expect(result.losses).toContainEqual(expect.stringContaining("matching rules"));
});

test("Polly.js: each version's bytes, flags that a hook made false, and _order", () => {
  const compressed = (content) => entry({}, { headers: [{ name: "content-encoding", value: "gzip" }], content });
  const chunks = (spelling) =>
    JSON.stringify([zipped.subarray(0, 4), zipped.subarray(4)].map((one) => one.toString(spelling)));
  const turn = (_order) => entry({}, { content: { text: `turn ${_order}` } }, { _id: "same", _order });
  const entries = [
    compressed({ text: chunks("base64"), encoding: "base64" }),
    compressed({ text: chunks("hex"), _isBinary: true }),
    compressed({ text: chunks("hex") }),
    compressed({ text: '{"plain":1}', encoding: "base64" }),
    compressed({ text: '["cafe"]' }),
    entry({}, { content: { text: "00ff", _isBinary: true } }),
    turn(1),
    turn(0),
  ];
  const bodies = imported(har(entries, "Polly.JS")).outcomes.map(({ body }) => body);
  expect(bodies).toEqual([...Array(3).fill("unzipped"), '{"plain":1}', '["cafe"]', "\0\xff", "turn 0", "turn 1"]);
});

describe("HAR", () => {
  test("is sorted by time, and loses pseudo-headers and what cannot be replayed", () => {
    const form = { mimeType: "application/x-www-form-urlencoded", params: [{ name: "q", value: "a b" }] };
    const page = { headers: [["content-type", "text/html; charset=iso-8859-1"]], content: { text: "é" } };
    const result = imported(
      har([
        entry({ headers: [{ name: ":path", value: "/a" }], postData: form }, page),
        entry({}, { status: 304, content: { text: "cached", size: 6 } }, { startedDateTime: "2026-01-01T00:00:00Z" }),
        entry({}, { status: 0, _error: "net::ERR_NAME_NOT_RESOLVED" }),
        entry({ url: "data:text/plain,a" }),
        entry({}, { content: { size: 50 } }),
      ]),
    );
    expect(result).toMatchObject({
      requests: [{}, { headers: [], body: "q=a+b" }, {}],
      outcomes: [
        { status: 304, body: "" },
        { headers: [["content-type", "text/html; charset=utf-8"]], body: "\xc3\xa9" },
        { kind: "error", code: "ENOTFOUND" },
      ],
      losses: [expect.stringContaining("URL"), expect.stringContaining("does not hold the response's body")],
    });
  });

  test("keeps a WebSocket's messages", () => {
    const time = Date.parse("2026-01-02T03:04:05.250Z") / 1000;
    const _webSocketMessages = [
      { type: "send", time, opcode: 1, data: "hi" },
      { type: "receive", time, opcode: 2, data: "AP8=" },
    ];
    const [{ frames }] = imported(
      har([entry({ url: "wss://api.test/" }, { status: 101 }, { _webSocketMessages })]),
    ).outcomes;
    expect(frames).toEqual([
      { from: "client", kind: "text", data: Buffer.from("hi"), atMs: 250 },
      { from: "server", kind: "binary", data: Buffer.from([0, 255]), atMs: 250 },
    ]);
  });

  test("reads attached files from its own folder only", () => {
    const attached = ["body.txt", "../outside.txt", "link.txt"].map((_file) =>
      entry({}, { content: { _file, size: 6 } }),
    );
    const folder = scratch({ "in/a.har": har(attached), "in/body.txt": "inside", "outside.txt": "private" });
    symlinkSync("../outside.txt", join(folder, "in/link.txt"));
    expect(importIn(folder, "in/a.har").outcomes).toMatchObject([{ body: "inside" }]);
  });
});

test("placeholders become wildcards, and markup and ordinary words do not", () => {
  const placeholders = [
    "<OPENAI_ACCESS_TOKEN>",
    "<<ORG_ID>>",
    "<api_key>",
    "%3CAPI_KEY%3E",
    "[REDACTED]",
    "[FILTERED]",
    "DUMMY",
  ];
  const ordinary = [
    "<b>a</b><BR><HTML>",
    "<USER_ID>7</USER_ID>",
    "<thinking>",
    "Vec<T>",
    "a DUMMY run",
    "FILTERED",
    "a<b_c>d",
  ];
  const { requests, placeholderCount } = imported(
    [...placeholders, ...ordinary].map((note) => nock({ body: { note } })),
  );
  expect(requests.map(({ body }) => JSON.parse(body).note)).toEqual([
    ...placeholders.map(() => "[redacted]"),
    ...ordinary,
  ]);
  expect(placeholderCount).toBe(placeholders.length);
});

test.each([
  ["a Python object", "interactions: !!python/object/apply:os.system [exit]", /not valid YAML at line 1.*unknown/],
  ["broken YAML", "password: hunter2\n  b: [", /^(?!.*hunter2).*not valid YAML at line 2/s],
  ["conflict markers", `<<<<<<< HEAD\n${GO_VCR}`, /line 1 has a merge-conflict marker/],
  ["a damaged entry", [nock({}), nock({ path: 7 })], /\[1\] is not valid:\n {2}path: expected string/],
  ["an unknown file", "name: something else", /no recording that offtape knows.*nock, vcrpy/],
  ["a file with nothing to replay", har([entry({ url: "data:,a" })]), /holds no request that can be replayed/],
])("%s is refused, and nothing is written", (_, content, cause) => {
  const folder = scratch({ "in.txt": content });
  expect(() => importIn(folder, "in.txt")).toThrow(cause);
  expect(() => importIn(folder, "in.txt")).toThrow(join(folder, "in.txt"));
  expect(existsSync(join(folder, "out.json"))).toBe(false);
});

test("a spoiled file gives a readable cassette or a clear error, never a crash", () => {
  const json = [
    har([entry({ postData: { text: "a" } })]),
    har([entry()], "Polly.JS"),
    [nock({ rawHeaders: ["a", "b"] })],
  ];
  const samples = fc.constantFrom(VCRPY, GO_VCR, RUBY_VCR, ...json.map((one) => JSON.stringify(one)));
  const word = fc.constantFrom("null", "[]", "{}", "[null]", "-1", "1e999", '""', "true", '"\\u0000"', '"9999-99"');
  const spoiled = fc.tuple(samples, fc.nat(), word).map(([text, at, value]) => {
    const values = [...text.matchAll(/(?<=: ?)("[^"]*"|\[[^[\]]*\]|\{[^{}]*\}|\w+)/g)];
    const { 0: old, index } = values[at % values.length];
    return text.slice(0, index) + value + text.slice(index + old.length);
  });
  const survives = fc.property(spoiled, (text) => {
    try {
      expect(imported(text).requests.length).toBeGreaterThan(0);
    } catch (error) {
      expect(error).toMatchObject({ code: "ERR_OFFTAPE_BAD_FILE", message: expect.stringContaining("in.txt") });
    }
  });
  fc.assert(survives, { seed: 11, numRuns: 120 });
});

test("a date beyond the year 9999 is dropped, and the import can be read", () => {
  expect(imported(har([{ ...entry(), startedDateTime: "+275760-01-01T00:00:00Z" }])).requests).toHaveLength(1);
});
