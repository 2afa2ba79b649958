import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { API, call, taped } from "../support/api.ts";

const json = (text) => ["/a", { body: text, headers: { "content-type": "application/json" } }];
const form = (text) => ["/a", { body: text, headers: { "content-type": "application/x-www-form-urlencoded" } }];
const header = (name, value) => ["/a", { headers: { [name]: value } }];
const deep = (leaf) => json(`${"[".repeat(50_000)}${leaf}${"]".repeat(50_000)}`);
function multipart(content, filename = "a.txt") {
  const body = new FormData();
  body.set("title", "report");
  body.set("file", new Blob([content]), filename);
  return ["/a", { body }];
}
const key = (letter) => `${letter}9f8e7d6c5b4a39281706Zq`;

async function replayed(recorded, live, options = {}, recordOptions = {}) {
  const tape = await taped();
  await tape.record(() => call(...recorded), recordOptions);
  return tape.replay(() => call(...live), options);
}

test.each([
  ["query keys in another order", ["/a?k=1&k=2&q=a%20b%2Bc"], ["/a?q=a+b%2bc&k=1&k=2"]],
  [
    "JSON in another order and layout",
    json('{"a":1,"b":[1,{"c":"é"}]}'),
    json('{ "b": [1, {"c":"\\u00e9"}],\n"a": 1 }'),
  ],
  ["form pairs in another order", form("a=1&b=x+y"), form("b=x%20y&a=1")],
  ["multipart with another boundary", multipart("one"), multipart("one")],
  ["another charset", header("content-type", "text/plain"), header("content-type", "Text/Plain; charset=utf-8")],
  ["an accept that allows anything", header("accept", "*/*"), header("accept", "application/json, */*")],
  ["another trace", header("traceparent", "00-1-01"), header("traceparent", "00-2-01")],
  ["another idempotency key", header("idempotency-key", "a"), header("idempotency-key", "b")],
  ["another key", header("authorization", `Bearer ${key("a")}`), header("authorization", "Bearer dummy")],
  ["another key in the query", [`/a?api_key=${key("a")}`], ["/a?api_key=dummy"]],
  ["a key that was not sent when recording", ["/a"], header("authorization", "Bearer dummy")],
  ["another presigning date", ["/a?X-Amz-Date=1&X-Amz-Signature=ab"], ["/a?X-Amz-Date=2&X-Amz-Signature=cd"]],
  ["another OAuth 1 nonce", form("oauth_nonce=1&oauth_timestamp=1&a=1"), form("oauth_nonce=2&oauth_timestamp=2&a=1")],
  ["very deep JSON", deep(1), deep(1)],
])("%s matches", async (_, recorded, live) => {
  expect(await replayed(recorded, live)).toEqual({ value: { status: 200, text: '{"n":1}' } });
});

test.each([
  ["another amount", json('{"amount":1200}'), json('{"amount":9999}'), "body.amount"],
  ["a nearby big integer", json('{"id":9007199254740993}'), json('{"id":9007199254740992}'), "body.id"],
  ["a number spelled otherwise", json('{"a":1.10}'), json('{"a":1.1}'), "body.a"],
  ["a string for a number", json('{"a":1}'), json('{"a":"1"}'), "body.a"],
  ["an array for an object", json('{"a":{"0":1}}'), json('{"a":[1]}'), "body.a"],
  ["a dotted key for a nested one", json('{"a":{},"a.b":1}'), json('{"a":{"b":1}}'), "body.a\\.b"],
  ["a duplicate key", json('{"a":2}'), json('{"a":2,"a":1}'), "body.a#2"],
  ["an added item", json('{"a":[1]}'), json('{"a":[1,{"b":2}]}'), "body.a.1"],
  ["__proto__", json('{"__proto__":1}'), json('{"__proto__":2}'), "body.__proto__"],
  ["another order within a query key", ["/a?k=1&k=2"], ["/a?k=2&k=1"], "query.k"],
  ["other bytes that are not UTF-8", ["/a?k=%E9"], ["/a?k=%E8"], "query.k"],
  ["another form value", form("a=1"), form("a=2"), "body.a"],
  ["another file", multipart("one"), multipart("two"), "body.file"],
  ["another file name", multipart("one"), multipart("one", "b.txt"), "body.file#filename"],
  ["other bytes", ["/a", { body: Buffer.from([0xff, 1]) }], ["/a", { body: Buffer.from([0xfe, 1]) }], "body"],
  ["another segment", ["/orders/1"], ["/orders/2"], "path.2"],
  ["a trailing slash", ["/orders"], ["/orders/"], "path.2"],
  ["another method", ["/a"], ["/a", { method: "DELETE" }], "method"],
  ["a credential that is now absent", header("authorization", `Bearer ${key("a")}`), ["/a"], "header.authorization"],
  ["a key that is now empty", [`/a?api_key=${key("a")}`], ["/a?api_key="], "query.api_key"],
  ...[
    "accept",
    "range",
    "if-none-match",
    "x-amz-target",
    "soapaction",
    "stripe-account",
    "anthropic-version",
    "x-amz-acl",
  ].map((name) => [`another ${name}`, header(name, "a/b"), header(name, "a/c"), `header.${name}`]),
])("%s is a miss that names the field", async (_, recorded, live, field) => {
  const { error } = await replayed(recorded, live);
  expect(error.misses[0].differences[0].field).toBe(field);
  expect(error.message).toContain(field);
});

test("a change at the bottom of very deep JSON is a miss", async () => {
  expect((await replayed(deep(1), deep(2))).error.misses).toHaveLength(1);
});

describe("order", () => {
  test("equal requests get their answers in order, and one more is used up", async () => {
    const tape = await taped();
    const poll = async (times) => {
      const seen = [];
      while (seen.length < times) seen.push((await call("/job")).text);
      return seen;
    };
    const live = await tape.record(() => poll(3));
    expect((await tape.replay(() => poll(3))).value).toEqual(live);
    const { error } = await tape.replay(() => poll(5));
    expect(error.misses).toMatchObject([{ cause: "used-up", count: 2, differences: [] }]);
    expect(error.message).toMatch(/used up after 3[\s\S]*--allow-repeats/);
    expect((await tape.replay(() => poll(4), { allowRepeats: true })).value).toEqual([...live, live[2]]);
    expect((await tape.replay(() => poll(2))).error.unused).toMatchObject([{ number: 3 }]);
    expect((await tape.replay(() => poll(2), { allowUnused: true })).value).toEqual(live.slice(0, 2));
  });

  test("50 parallel calls each get their own answer, in any order", async () => {
    const tape = await taped(({ url }) => ({ item: Number(url.split("=")[1]) }));
    const ids = Array.from({ length: 50 }, (_, id) => id);
    const all = (order) => Promise.all(order.map(async (id) => JSON.parse((await call(`/items?id=${id}`)).text).item));
    await tape.record(() => all(ids));
    expect((await tape.replay(() => all(ids.toReversed()))).value).toEqual(ids.toReversed());
  });

  test("a request with a credential is not given the 401 that one without it got", async () => {
    const tape = await taped(
      ({ headers }, response) => void response.writeHead(headers.authorization ? 200 : 401).end(),
    );
    const signed = () => call(...header("authorization", `Bearer ${key("a")}`));
    await tape.record(async () => [await call("/a"), await signed()]);
    const { value } = await tape.replay(async () => [(await signed()).status, (await call("/a")).status]);
    expect(value).toEqual([200, 401]);
  });
});

describe("options apply to an existing recording", () => {
  test.each([
    [{ ignore: "query.ts" }, ["/a?ts=1&k=1"], ["/a?k=1"], ["/a?ts=1&k=2"]],
    [{ ignore: "query.page.size" }, ["/a?page.size=1"], ["/a?page.size=2"], ["/a?page=2"]],
    [{ ignore: "body.meta" }, json('{"meta":{"a":1},"metal":1}'), json('{"meta":[2],"metal":1}'), json('{"metal":2}')],
    [
      { ignore: "body.items.*.at" },
      json('{"items":[{"at":1,"n":1}]}'),
      json('{"items":[{"at":2,"n":1}]}'),
      json('{"items":[{"at":1,"n":2}]}'),
    ],
    [{ ignore: "header.Accept" }, header("accept", "a/b"), header("accept", "a/c"), header("range", "a")],
    [{ ignore: "header.authorization" }, header("authorization", key("a")), ["/a"], ["/b"]],
    [{ ignore: "path.2" }, ["/orders/1/lines"], ["/orders/2/lines"], ["/orders/2/notes"]],
    [{ ignore: "path.2" }, ["/orders/1"], ["/orders/2"], ["/orders"]],
    [
      { ignorePattern: "\\d{4}-\\d\\d" },
      json('{"p":"é in 2026-01."}'),
      json('{"p":"é in 2027-02."}'),
      json('{"p":"e in 2026-01."}'),
    ],
    [{ ignorePattern: /^\d+$/ }, ["/orders/1"], ["/orders/2"], ["/orders/new"]],
    [{ ignorePattern: "é+" }, ["/a", { body: "xé" }], ["/a", { body: "xéé" }], ["/a", { body: "yé" }]],
    [{ matchHeader: "X-Shop" }, header("x-shop", "a"), header("x-shop", "a"), header("x-shop", "b")],
    [
      { normalize: (request) => ({ ...request, url: request.url.replace(/run-\w+/g, "run") }) },
      ["/x/run-a?r=run-a"],
      ["/x/run-b?r=run-b"],
      ["/y/run-b?r=run-b"],
    ],
  ])("%o", async (options, recorded, matching, different) => {
    const tape = await taped();
    await tape.record(() => call(...recorded));
    expect((await tape.replay(() => call(...matching), options)).value?.status).toBe(200);
    expect((await tape.replay(() => call(...different), options)).error.misses).toHaveLength(1);
  });
});

describe("a miss", () => {
  test("reaches the client as a 424 that says why, and fails the run even if it is swallowed", async () => {
    const tape = await taped();
    await tape.record(async () => [await call("/v1/orders/1"), await call("/v1/refunds", { body: { amount: 1200 } })]);
    let response: Response;
    let body: { code: string; message: string };
    const { error } = await tape.replay(async () => {
      await call("/v1/orders/1");
      const init = { method: "POST", headers: { "content-type": "application/json" }, body: '{"amount":9999}' };
      response = await fetch(`${API}/v1/refunds`, init);
      body = await response.json();
    });
    expect([response.status, response.headers.get("x-should-retry"), body.code]).toEqual([
      424,
      "false",
      "ERR_OFFTAPE_MISS",
    ]);
    expect(body.message).toContain("body.amount: recorded 1200, now 9999");
    expect(error.code).toBe("ERR_OFFTAPE_MISS");
    expect(error.message).toContain(`nearest recording: #2 POST ${API}/v1/refunds`);
    expect(error.message).toContain("OFFTAPE_MODE=record");
  });

  test("masks the live request's secrets", async () => {
    const send = (letter, q) => [`/a?token=${key(letter)}&q=${q}`, { body: { note: `${q} ${key(letter)}` } }];
    const { error } = await replayed(send("a", 1), send("b", 2));
    expect(error.message).toContain("query.q");
    expect(error.message + JSON.stringify(error.misses)).not.toContain(key("b"));
  });

  test.each([
    ["a cache-buster", ["/a?_=1767225600000"], ["/a?_=1798761600000"], { ignore: "query._" }],
    [
      "a UUID",
      json(`{"l":[{"id":"${randomUUID()}"}]}`),
      json(`{"l":[{"id":"${randomUUID()}"}]}`),
      { ignore: "body.l.*.id" },
    ],
    ["a UUID in a hidden path", [`/runs/${randomUUID()}`], [`/runs/${randomUUID()}`], { ignore: "path.2" }],
    [
      "a time in a prompt",
      json('{"p":"It is 2026-01-01T10:00:00.000Z. Go."}'),
      json('{"p":"It is 2027-02-03T11:12:13.456Z. Go."}'),
      {},
    ],
  ])("that differs by %s prints a rule that mends it", async (_, recorded, live, expected) => {
    const tape = await taped();
    await tape.record(() => call(...recorded));
    const { error } = await tape.replay(() => call(...live));
    const [, flag, rule] = error.message.match(/--(ignore|ignore-pattern) '?([^'\n]+)/);
    const options = { [flag === "ignore" ? "ignore" : "ignorePattern"]: rule };
    expect(options).toMatchObject(expected);
    expect((await tape.replay(() => call(...live), options)).value.status).toBe(200);
  });

  test.each([
    ['{"order":"ord_1001"}', '{"order":"ord_2002"}'],
    ['{"ts":1}', '{"ts":"1"}'],
    ['{"a":{}}', '{"a":[]}'],
  ])("suggests no rule for the real change from %s to %s", async (recorded, live) => {
    const { error } = await replayed(json(recorded), json(live));
    expect(error.message).not.toContain("--ignore");
  });
});

test.each([
  ["application/json", (id) => `{"jsonrpc":"2.0", "result":{"id":1}, "id":${id}}`],
  [
    "text/event-stream",
    (id) => `data: {"jsonrpc":"2.0","id":1,"method":"ping"}\n\ndata: {"id":${id},"result":"é"}\n\n`,
  ],
])("the live JSON-RPC id is put into a %s answer", async (type, answer) => {
  const tape = await taped((_, response) => void response.setHeader("content-type", type).end(answer(1)));
  const rpc = (id) => call("/rpc", { body: { jsonrpc: "2.0", id, method: "sum" } });
  await tape.record(() => rpc(1));
  expect((await tape.replay(() => rpc("é-77"))).value.text).toBe(answer('"é-77"'));
});

test("a token that has expired since replays with the recorded clock, and the miss says so", async () => {
  const tape = await taped(({ url }) => (url === "/oauth/token" ? { expires_at: 1_600_003_600_000 } : {}));
  const renew = async () => JSON.parse((await call("/oauth/token", { body: "grant_type=client_credentials" })).text);
  await tape.record(renew);
  const cassette = readFileSync(tape.path, "utf8");
  writeFileSync(tape.path, cassette.replace(/("recordedAt": ")[^"]+/, "$12020-09-13T12:26:40.000Z"));
  const program = async () => {
    if ((await renew()).expires_at < Date.now()) await renew();
    return new Date().getUTCFullYear();
  };
  expect((await tape.replay(program)).error.message).toContain("--clock recorded");
  expect(await tape.replay(program, { clock: "recorded" })).toEqual({ value: 2020 });
  expect((await tape.replay(renew, { maxAge: "30d" })).error.message).toContain("past --max-age");
  expect((await tape.replay(renew, { maxAge: "99999d" })).error).toBeUndefined();
});

test.each([
  [form, (user) => `user=${user}&password=s\xe9same-ouvre-toi`],
  [json, (user) => `{"user":"${user}","password":"s\xe9same-ouvre-toi"}`],
])("a body in Latin-1 matches its redacted recording, and no other (%#)", async (kind, text) => {
  const sent = (user) => kind(Buffer.from(text(user), "latin1"));
  expect(await replayed(sent("ann"), sent("ann"))).toHaveProperty("value");
  expect(await replayed(sent("\xe9ve"), sent("\xe8ve"))).toHaveProperty("error");
});
