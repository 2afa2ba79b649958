import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, offtape, start } from "../support/run.ts";
import { folderOf } from "./files.ts";
import { call, sample, session, streamed } from "./traffic.ts";

const shower =
  (cwd) =>
  (...args) =>
    offtape(["show", ...args], { cwd });

test("lists the same table from either store, and leaves no file behind", async () => {
  const cwd = folderOf({ "a.json": sample, "a.db": sample });
  const [json, sqlite] = await Promise.all(["a.json", "a.db"].map((name) => shower(cwd)(name)));
  expect(sqlite).toEqual(json);
  expect(json).toMatchObject({ status: 0, stderr: "" });
  expect(json.stdout).toMatchInlineSnapshot(`
    "Session default: 7 interactions, recorded 2026-03-14 09:26 UTC
    Secret variables: SHOP_CLIENT_SECRET

    #  CASE                     STATUS   SIZE    TIME  METHOD  URL
    1  find-order               200      71 B  184 ms  POST    https://auth.shop.test/oauth/token
    2  find-order               200     199 B  262 ms  GET     https://api.shop.test/v2/orders?customer=cus_4821&status=delivered
    3  find-order               200      98 B  341 ms  GET     https://track.parcels.test/v1/shipments/PX-20931?key=[redacted]
    4  refund-after-rate-limit  429      24 B   96 ms  POST    https://api.shop.test/v2/refunds
    5  refund-after-rate-limit  201     107 B  428 ms  POST    https://api.shop.test/v2/refunds
    6  draft-reply              200     134 B  1.13 s  POST    https://llm.models.test/v1/messages
    7  draft-reply              200       2 B  173 ms  POST    https://hooks.chat.test/<redacted>

    Paths are hidden. To read those of a host, record with --show-paths HOST.
    "
  `);
  expect(readdirSync(cwd).sort()).toEqual(["a.db", "a.json"]);
});

test.concurrent.for([
  ["--case draft-reply --case find-order --method get", [2, 3]],
  ["--status 2xx --host *.SHOP.test --url REFUNDS", [5]],
  ["--status failed", [4]],
  ["--grep re_7731", [5, 6]],
  ["--host shop.test", []],
])("keeps the numbers under %s", async ([flags, numbers], { expect, onTestFinished }) => {
  const cwd = folderOf({ "a.json": sample }, {}, onTestFinished);
  const { stdout } = await shower(cwd)("a.json", "--json", ...flags.split(" "));
  expect(JSON.parse(stdout).map(({ number }) => number)).toEqual(numbers);
});

const euro = Buffer.from("a€b");
const odd = session([
  call("POST https://api.test/<redacted>?q=1", {
    request: { pathDigests: ["0123456789abcdef", "*"], credentials: { auth: "[redacted]" } },
    requestHeaders: [["Content-Type", "application/x-www-form-urlencoded"]],
    sent: "a=1+2&b=%C3%A9",
    interim: [{ status: 103, headers: [["Link", "</a.css>"]] }],
    body: '{"2":1.10,"1":1234567890123456789012,"1":"\\u00e9","__proto__":{},"list":[[],{"a":null}]}',
    trailers: [["grpc-status", "0"]],
  }),
  call("GET https://api.test/stream", {
    ...streamed([20, euro.subarray(0, 2)], [1500, euro.subarray(2)]),
    end: { code: "ECONNRESET", message: "socket hang up" },
  }),
  call("GET wss://api.test/live", {
    status: 101,
    frames: [
      { from: "client", kind: "text", data: Buffer.from('{"ping":1}'), atMs: 11 },
      { from: "server", kind: "binary", data: Buffer.from([0xff, 0x41]), atMs: 12 },
      { from: "server", kind: "close", code: 1000, data: Buffer.from(""), atMs: 13 },
    ],
  }),
  call("GET https://api.test/latin", {
    headers: [["Content-Type", "text/plain; charset=ISO-8859-1"]],
    body: Buffer.from("café", "latin1"),
    end: "open",
  }),
  call("GET https://gone.test/", { kind: "error", code: "ENOTFOUND", message: "no such host", atMs: 3 }),
  call("GET https://slow.test/", {
    kind: "unanswered",
    frames: [{ from: "client", kind: "text", data: Buffer.from("more"), atMs: 4 }],
  }),
]);

test("prints everything that an interaction holds, with numbers and keys as they were written", async () => {
  const show = shower(folderOf({ "a.db": odd }));
  const [full, one, json] = await Promise.all([show("a.db", "--full"), show("a.db", "2"), show("a.db", "4", "--json")]);
  expect(full.stdout).toMatchInlineSnapshot(`
    "Session default: 6 interactions, recorded 2026-03-14 09:26 UTC

    #1 POST https://api.test/<redacted>?q=1
    Sent at 0 ms, took 10 ms
    Request
      (credential auth): [redacted]
      (path digests): 0123456789abcdef / *
      Content-Type: application/x-www-form-urlencoded

      a = 1 2
      b = é
    Interim response 103
      Link: </a.css>
    Response 200 OK

      {
        "2": 1.10,
        "1": 1234567890123456789012,
        "1": "\\u00e9",
        "__proto__": {},
        "list": [
          [],
          {
            "a": null
          }
        ]
      }
    Trailers
      grpc-status: 0

    #2 GET https://api.test/stream
    Sent at 0 ms, took 1.50 s
    Request
    Response 200 OK
    Streamed in 2 chunks
      2 B at 20 ms
        a
      3 B at 1.50 s
        €b
    Cut off by ECONNRESET: socket hang up

    #3 GET wss://api.test/live
    Sent at 0 ms, took 13 ms
    Request
    Response 101 Switching Protocols
    Frames
      client text at 11 ms
        {
          "ping": 1
        }
      server binary at 12 ms
        0000  ff 41                                            .A
        sha256 be611a063fe2322ed4671804fd2e68027756b32e14ec8d64f2e790344eb93261
      server close 1000 at 13 ms

    #4 GET https://api.test/latin
    Sent at 0 ms, took 10 ms
    Request
    Response 200 OK
      Content-Type: text/plain; charset=ISO-8859-1

      café
    Still open when the client hung up or the run ended.

    #5 GET https://gone.test/
    Sent at 0 ms, took 3 ms
    Request
    Failed with ENOTFOUND: no such host

    #6 GET https://slow.test/
    Sent at 0 ms, took 4 ms
    Request
    Frames
      client text at 4 ms
        more
    No answer had come when the client hung up or the run ended.
    "
  `);
  expect(one.stdout).toMatch(/^#2 GET/);
  expect(full.stdout).toContain(`\n\n${one.stdout}\n#3`);
  expect(JSON.parse(json.stdout)).toMatchObject({ number: 4, open: true, response: { body: { base64: "Y2Fm6Q==" } } });
});

test("lets no recorded control character or forged line through, in any form", async () => {
  const text = "a\x1b[2J\x07\x9b\x7f\r\u202e\n#9 forged";
  const frames = [{ from: "server", kind: "text", data: Buffer.from(text), atMs: 1 }];
  const answer = { statusText: text, headers: [[text, text]], ...streamed([1, text], [2, text]), frames };
  const interactions = [
    call("GET https://api.test/", {
      request: { url: `https://api.test/${text}` },
      caseId: text,
      sent: text,
      ...answer,
    }),
    call("GET https://api.test/", { kind: "error", code: text, message: text, atMs: 1 }),
  ];
  const show = shower(folderOf({ "a.db": session(interactions, { id: text, secretVariables: { [text]: "text" } }) }));
  const forms = [[], ["--full"], ["--stable"], ["--full", "--json"], ["1", "--json"]];
  const outputs = await Promise.all(forms.map(async (flags) => (await show("a.db", ...flags)).stdout));
  for (const output of outputs) {
    expect(output).toContain("a\\u001b[2J\\u0007\\u009b");
    expect(output).not.toMatch(/[^\P{Cc}\n]|\u202e|^#9/mu);
  }
  expect(JSON.parse(outputs[3])[0].request.body.text).toBe(text);
});

test("shows every session of a file unless one is named", async () => {
  const show = shower(folderOf({ "a.db": [{ ...odd, id: "odd", status: "failed" }, sample] }));
  const [all, named, usual] = await Promise.all([
    show("a.db"),
    show("a.db", "5", "--session-id", "odd"),
    show("a.db", "5"),
  ]);
  expect(all.stdout.match(/^Session.*/gm)).toEqual([
    "Session default: 7 interactions, recorded 2026-03-14 09:26 UTC",
    "Session odd: 6 interactions, recorded 2026-03-14 09:26 UTC, from a failed run",
  ]);
  expect(named.stdout).toMatch(/^#5 GET https:\/\/gone.test/);
  expect(usual.stdout).toMatch(/^#5 POST https:\/\/api.shop.test/);
});

test.concurrent.for([
  ["a.json 8", 'a.json has no interaction "8". It holds 7 interactions, counted from 1.'],
  ["a.json 0", 'no interaction "0"'],
  ["a.json 1 --method GET", "A number picks one interaction"],
  ["a.json --status ok", "write a code (404)"],
  ["a.json --session-id other", "other"],
  ["none.db", "none.db"],
])("refuses show %s", async ([words, message], { expect, onTestFinished }) => {
  const result = await shower(folderOf({ "a.json": sample }, {}, onTestFinished))(...words.split(" "));
  expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("ends quietly when its reader has gone", async () => {
  const cwd = folderOf({
    "a.db": session(Array(200).fill(call("GET https://api.test/", { body: "x".repeat(20_000) }))),
  });
  const { child, result } = start(process.execPath, [cli, "show", join(cwd, "a.db"), "--full"]);
  child.stdout.once("data", () => child.stdout.destroy());
  const { status, stdout, stderr } = await result;
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).not.toContain("#200");
});
