import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { describe, expect, test } from "vitest";
import { digester } from "../../src/interaction/placeholders.ts";
import { restorePath } from "../../src/redact/hidden-path.ts";
import { base64, call, jwtOf, random, redact, SALT, stored, textOf } from "./support.ts";

const KEY = random("key");
const env = { API_KEY: KEY };
const digests = (...segments) => segments.map((segment) => (segment === "*" ? "*" : digester(SALT)(segment)));
const hash = (algorithm, body, encoding) => createHash(algorithm).update(body).digest(encoding);
const piecesOf = ({ body, chunks }) =>
  chunks.map(({ size }, index) =>
    body.toString().substr(
      chunks.slice(0, index).reduce((sum, chunk) => sum + chunk.size, 0),
      size,
    ),
  );
const streamOf = (...pieces) => ({
  body: pieces.join(""),
  chunks: pieces.map((piece, atMs) => ({ size: piece.length, atMs })),
});

describe("a stored request", () => {
  test("has no secret or volatile headers, and lists its credentials", () => {
    const secret = {
      Authorization: "Bearer a",
      Cookie: "a=b",
      "X-Functions-Key": "c",
      "X-Auth": "d",
      "X-Signature": "e",
    };
    const others = {
      "Proxy-Authorization": "Basic f",
      "Idempotency-Key": "g",
      "User-Agent": "h",
      Accept: "text/csv",
      "X-Note": KEY,
    };
    const { request } = stored(call({ headers: { ...secret, ...others } }), { env });
    expect(request.headers).toEqual([
      ["Accept", "text/csv"],
      ["X-Note", "[redacted]"],
    ]);
    expect(Object.keys(request.credentials)).toEqual(["auth", "cookie", "x-functions-key", "x-auth", "x-signature"]);
    expect(new Set(Object.values(request.credentials))).toEqual(new Set(["[redacted]"]));
  });

  test("keeps a matched header, but never a secret one's value", () => {
    const { request } = stored(call({ headers: { "User-Agent": "h", "X-Api-Key": "k" } }), {
      matchHeader: ["user-agent", "x-api-key"],
    });
    expect(request.headers).toEqual([
      ["User-Agent", "h"],
      ["X-Api-Key", "[redacted]"],
    ]);
  });

  test.each([
    ["/services/T000/a%20b/?token=abc", "/<redacted>?token=[redacted]", digests("services", "T000", "a b", "")],
    [`/v1/key-${KEY}/a`, "/<redacted>", digests("v1", "*", "a")],
    ["/bot123:abc/getMe", "/<redacted>", digests("*", "getMe")],
    [
      "/?X-Amz-Credential=a%2Fb&X-Amz-Signature=c&oauth_signature=d",
      "/<redacted>?X-Amz-Credential=[redacted]&X-Amz-Signature=[redacted]&oauth_signature=[redacted]",
      digests(""),
    ],
  ])("hides the path of %s", (target, expected, pathDigests) => {
    const { request } = stored(call({ url: `https://ann:pw@a.test${target}` }), { env });
    expect(request).toMatchObject({ url: `https://a.test${expected}`, pathDigests });
  });

  test("shows the path of a listed host, without its secrets", () => {
    const { request, outcome } = stored(call({ url: `https://eu.a.test:8443/v1/${KEY}/a` }, { body: "/v1/" }), {
      env,
      showPaths: ["*.a.test"],
    });
    expect([request.url, request.pathDigests, outcome.pathMarker]).toEqual([
      "https://eu.a.test:8443/v1/[redacted]/a",
      undefined,
      undefined,
    ]);
  });

  test("has no digest of a body with a secret, and no hidden path in a header", () => {
    const headers = {
      Digest: `sha-256=${hash("sha256", KEY, "base64")}`,
      Referer: "https://a.test/earlier/path",
      "X-Original": "/own/path",
    };
    const { request } = stored(call({ url: "https://a.test/own/path", headers, body: KEY }), { env });
    expect(request.headers.map(([, value]) => value)).toEqual([
      "[redacted]",
      "https://a.test/<redacted>",
      "/[redacted]",
    ]);
  });
});

describe("a stored response", () => {
  test("keeps the names and attributes of cookies", () => {
    const cookie = (value) => ["Set-Cookie", `a=${value}; Expires=Wed, 21 Oct 2037 07:28:00 GMT; HttpOnly`];
    const others = [
      ["Set-Cookie", "gone=; Max-Age=0"],
      ["Access-Control-Allow-Credentials", "true"],
    ];
    expect(stored(call({}, { headers: [cookie("x"), ...others] })).outcome.headers).toEqual([
      cookie("[redacted]"),
      ...others,
    ]);
  });

  test("has no secret in any of its parts", () => {
    const headers = [["X-Echo", KEY]];
    const frames = ["client", "server"].map((from) => ({ from, kind: "text", data: Buffer.from(KEY), atMs: 1 }));
    const response = {
      statusText: KEY,
      headers,
      trailers: headers,
      interim: [{ status: 103, headers }],
      frames,
      end: { code: "E", message: KEY },
    };
    const live = [call({}, response), { ...call(), outcome: { kind: "error", code: "E", message: KEY, atMs: 1 } }];
    const { interactions, redactedCount } = redact(live, { env });
    expect(interactions.map(({ outcome }) => textOf(outcome))).toEqual(
      live.map(({ outcome }) => textOf(outcome).replaceAll(KEY, "[redacted]")),
    );
    expect(redactedCount).toBe(8);
  });

  test("keeps its chunks, also when a secret is split between them", () => {
    const { outcome } = stored(call({}, streamOf(`a ${KEY} b`, ` c ${KEY.slice(0, 4)}`, `${KEY.slice(4)} d`, "e")), {
      env,
    });
    expect(piecesOf(outcome)).toEqual(["a [redacted] b", " c [red", "acted] d", "e"]);
  });

  test("has the length and the checksums of what is stored", () => {
    const describing = (body) => ({
      "Content-Length": String(body.length),
      "Content-MD5": hash("md5", body, "base64"),
      "x-amz-checksum-sha256": hash("sha256", body, "base64"),
      "x-amz-checksum-crc32": Buffer.from(crc32(body).toString(16).padStart(8, "0"), "hex").toString("base64"),
      "x-amz-crc32": String(crc32(body)),
      "Content-Digest": `sha-512=:${hash("sha512", body, "base64")}:`,
      ETag: `"${hash("md5", body, "hex")}"`,
    });
    const [live, expected] = [describing(`a ${KEY}`), describing("a [redacted]")];
    const { interactions } = redact(
      [
        call({}, { body: `a ${KEY}`, headers: { ...live, "x-amz-checksum-crc64nvme": "AAAAAAAAAAA=" } }),
        call({ headers: { "If-None-Match": live.ETag } }, { status: 304, headers: { ETag: live.ETag } }),
      ],
      { env },
    );
    expect(Object.fromEntries(interactions[0].outcome.headers)).toEqual(expected);
    expect([interactions[1].request.headers[0][1], interactions[1].outcome.headers[0][1]]).toEqual([
      expected.ETag,
      expected.ETag,
    ]);
  });
});

describe("an echo of a hidden path", () => {
  const path = "/private/a%20b/c";
  const url = `https://a.test${path}`;

  test.each([
    ["plain", path],
    ["JSON-escaped", path.replaceAll("/", "\\/")],
    ["percent-encoded", encodeURIComponent(path)],
    ["decoded", decodeURIComponent(path)],
    ["without its first slash", path.slice(1)],
  ])("is cut out and put back: %s", (_, echo) => {
    const stream = streamOf(`<redacted-path> ${echo.slice(0, -1)}`, `${echo.slice(-1)} and `, `${echo}.`);
    const headers = {
      Link: `<${echo}?page=2>`,
      "Content-Length": String(stream.body.length),
      "Content-MD5": hash("md5", stream.body, "base64"),
    };
    const live = call({ url }, { ...stream, headers });
    const { outcome } = stored(live);
    expect(textOf(outcome)).not.toContain("private");
    expect(restorePath(outcome, url)).toEqual(live.outcome);
  });

  test("comes back with the key of the replay", () => {
    const { outcome } = stored(call({ url: `https://a.test/v1/${KEY}/me` }, { body: `no /v1/${KEY}/me for ${KEY}` }), {
      env,
    });
    expect(restorePath(outcome, "https://a.test/v1/dummy/me").body.toString()).toBe("no /v1/dummy/me for [redacted]");
  });

  test.each(["/", "/v1", "/json"])("%s is not found in other words", (trivial) => {
    const live = call(
      { url: `https://a.test${trivial}` },
      { headers: { "Content-Type": "application/json" }, body: "json at /v1/jsonl" },
    );
    expect(stored(live).outcome).toEqual(live.outcome);
  });

  test("in another response is a link, and stays", () => {
    const { interactions } = redact([call({}, { body: { next: url } }), call({ url })]);
    expect(interactions[0].outcome.body.toString()).toContain(url);
  });

  test("of a webhook is removed from other interactions too", () => {
    const hook = "https://hooks.a.test/services/T000/XXXXsecret";
    const { interactions } = redact([call({ url: hook }), call({ body: { tell: hook } }, { body: { sentTo: hook } })]);
    expect(textOf(interactions)).not.toContain("XXXXsecret");
    expect(interactions[0].request.pathDigests).toEqual(digests("services", "T000", "XXXXsecret"));
  });
});

describe("a token that a response hands out", () => {
  const [first, second] = [random("first"), random("second")];

  test("has one stand-in of its own wherever it is sent back", () => {
    const { interactions } = redact([
      call(
        {},
        { body: { token: first, refresh_token: random("unused") }, headers: { "Set-Cookie": `sid=${second}; Path=/` } },
      ),
      call({
        url: `https://a.test/${first}?t=${second}`,
        headers: { Authorization: `Bearer ${first}`, Cookie: `a=1; sid=${second}` },
      }),
    ]);
    const [{ outcome }, { request }] = interactions;
    expect(outcome.body.toString()).toBe('{"token":"[redacted-1]","refresh_token":"[redacted]"}');
    expect(outcome.headers).toEqual([["Set-Cookie", "sid=[redacted-2]; Path=/"]]);
    expect(request).toMatchObject({
      url: "https://a.test/<redacted>?t=[redacted-2]",
      pathDigests: digests("[redacted-1]"),
      credentials: { auth: "[redacted-1]", cookie: "[redacted-2]" },
    });
  });

  test("matches anything where the stand-in would be spelled otherwise, or if the program had it before", () => {
    const { interactions } = redact(
      [
        call({}, { body: { token: first, secret: KEY, password: "tok1" } }),
        call({
          headers: { Authorization: `Basic ${base64(`${first}:`)}` },
          body: { a: base64(`${first}!`), b: KEY, c: "tok1" },
        }),
      ],
      { env },
    );
    expect(interactions[1].request.credentials).toEqual({ auth: "[redacted]" });
    expect(interactions[1].request.body.toString()).toBe('{"a":"[redacted]","b":"[redacted]","c":"[redacted]"}');
  });

  test("still decodes if it is a JWT, without its signature and its secret claims", () => {
    const jwt = jwtOf({ sub: "ann", exp: 99, api_key: KEY }, first);
    const { interactions } = redact([
      call({}, { body: { id: jwt, echo: KEY } }),
      call({ headers: { Authorization: `Bearer ${jwt}` } }),
    ]);
    const { id, echo } = JSON.parse(interactions[0].outcome.body);
    expect(JSON.parse(Buffer.from(id.split(".")[1], "base64url"))).toEqual({
      sub: "ann",
      exp: 99,
      api_key: "[redacted]",
    });
    expect([id.split(".")[2], echo, interactions[1].request.credentials.auth]).toEqual([
      "redacted-1__",
      "[redacted]",
      id,
    ]);
  });

  test("is left as it is by a second redaction, which numbers new ones after it", () => {
    const login = (token) => [
      call({ url: "https://a.test/login/now" }, { body: { token, at: "/login/now" } }),
      call({ headers: { "X-Token": token } }),
    ];
    const earlier = redact(login(first)).interactions;
    const { interactions } = redact([...earlier, ...login(second)]);
    expect(interactions.slice(0, 2)).toEqual(earlier);
    expect(interactions[3].request.credentials).toEqual({ "x-token": "[redacted-2]" });
  });
});

describe("a binary body", () => {
  const field = (number, content) =>
    Buffer.concat([Buffer.from([number * 8 + 2, content.length]), Buffer.from(content)]);
  const grpc = (...fields) => Buffer.concat([Buffer.from([0, 0, 0, 0, Buffer.concat(fields).length]), ...fields]);
  const message = (key) => grpc(field(1, "ann"), field(2, field(1, key)), field(6, "z"));
  const overwritten = (key) => "[redacted]".padEnd(key.length, "*");

  test("keeps its lengths in a response, and leaves them open in a request", () => {
    const { request, outcome } = stored(call({ body: message(KEY) }, { body: message(KEY) }), { env });
    expect(outcome.body).toEqual(message(overwritten(KEY)));
    expect(request.body.toString()).toBe("\0[redacted]\n\x03ann\x12[redacted]\n[redacted]2\x01z");
  });

  test("a token found by shape takes neither its length nor the next tag with it", () => {
    const token = `ghp_${random("github", 46)}`;
    expect(stored(call({}, { body: message(token) })).outcome.body).toEqual(message(overwritten(token)));
  });

  test("an AWS event stream keeps valid checksums", () => {
    const word = (number) => Buffer.from(number.toString(16).padStart(8, "0"), "hex");
    const summed = (...parts) => Buffer.concat([...parts, word(crc32(Buffer.concat(parts)))]);
    const event = (text) => summed(summed(word(text.length + 16), word(0)), Buffer.from(text));
    const stream = (key) => Buffer.concat([event("{}"), event(`{"text":"${key}"}`)]);
    expect(stored(call({}, { body: stream(KEY) }), { env }).outcome.body).toEqual(stream(overwritten(KEY)));
  });
});
