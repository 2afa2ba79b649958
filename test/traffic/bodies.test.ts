import { createHash, randomBytes } from "node:crypto";
import zlib from "node:zlib";
import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { threeWays, untilFileEnds } from "./three-ways.ts";

const finished = untilFileEnds();
const token = randomBytes(18).toString("hex");
const key = randomBytes(18).toString("hex");
const hasZstd = "zstdCompressSync" in zlib;
const digest = (algorithm, bytes) => createHash(algorithm).update(bytes).digest("base64");

const ODD_JSON = '{\n  "a": 1.10, "a": 1234567890123456789012,\n\t"2": "\\u00e9", "1": {"__proto__": 1}';
const JSON_TYPE = ["Content-Type", "application/json"];
const sized = (body, ...headers) => ({ headers: [...headers, "Content-Length", `${Buffer.from(body).length}`], body });

/** What the origin sends, and every client must get, byte for byte. */
const PLAIN = {
  "all-bytes": sized(Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))),
  "latin-1": sized(Buffer.from("café crème", "latin1"), "Content-Type", "text/plain; charset=iso-8859-1"),
  bom: sized('\ufeff{"a":1}', ...JSON_TYPE),
  "tar.gz": sized(zlib.gzipSync("an archive"), "Content-Type", "application/gzip"),
  "odd-json": sized(`${ODD_JSON}}\r\n`, ...JSON_TYPE),
  large: sized(Buffer.alloc(700_000, "large body ")),
  empty: sized(""),
  "false-gzip": sized("not compressed at all", "Content-Encoding", "gzip"),
  "false-br": sized("; plain text", "Content-Encoding", "br"),
  "unknown-coding": sized("text", "Content-Encoding", "utf-8"),
  "usual-gzip": sized(zlib.gzipSync("the same bytes again"), "Content-Encoding", "gzip"),
  204: { status: 204, headers: ["ETag", '"a"'] },
  304: { status: 304, headers: ["ETag", '"a"', "Content-Length", "120", "Content-Encoding", "gzip"] },
  103: { ...sized("after hints"), hints: { link: "</a.css>; rel=preload" } },
  "own-status": { ...sized("?"), status: 299, text: "Quite Fine" },
  "header-bytes": sized(
    "x",
    "Content-Disposition",
    'attachment; filename="caf\xc3\xa9"',
    "x-lower",
    "",
    "X-Lower",
    "\xff",
  ),
  "many-headers": sized("x", ...Array.from({ length: 2100 }, (_, n) => [`X-${n}`, "a long enough value"]).flat()),
  "late-disposition": {
    wire: Buffer.from('HTTP/1.1 200 OK\r\nContent-Length: 0\r\nContent-Disposition: inline; filename="é"\r\n\r\n'),
  },
  trailers: { headers: ["Trailer", "X-Rows"], body: "rows", trailers: { "X-Rows": "1" } },
  "until-close": { wire: "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nto the end" },
};

const PACK = {
  gzip: zlib.createGzip,
  deflate: zlib.createDeflate,
  raw: zlib.createDeflateRaw,
  br: zlib.createBrotliCompress,
  ...(hasZstd && { zstd: zlib.createZstdCompress }),
};
const CODINGS = [...Object.keys(PACK), "gzip+br"];
const withToken = (note, value = token) => `{"note":"${note}","access_token":"${value}"}`;

async function packed(name, pieces) {
  const stream = PACK[name]();
  const output = [];
  for (const [index, piece] of pieces.entries()) {
    const parts = [];
    stream.removeAllListeners("data").on("data", (part) => parts.push(part));
    await new Promise((resolve) =>
      index < pieces.length - 1
        ? stream.write(piece, () => stream.flush(resolve))
        : stream.end(piece).on("end", resolve),
    );
    output.push(Buffer.concat(parts));
  }
  return output;
}

const quiet = (handle) => (request, response) => handle(request, Object.assign(response, { sendDate: false }));
const second = await origin(
  quiet(() => ({ arrived: true })),
  { finished },
);
const api = await origin(
  quiet(async ({ url, headers }, response) => {
    const [, name, detail] = url.replace(/\?.*/, "").split("/");
    const send = ({ status = 200, text, headers, body, hints, trailers, wire }) => {
      if (wire) return void response.socket.end(wire);
      if (hints) response.writeEarlyHints(hints);
      response.writeHead(status, text, headers).addTrailers(trailers ?? {});
      response.end(body && Buffer.from(body));
    };
    if (name in PLAIN) return send(PLAIN[name]);
    if (name === "coded" || name === "streamed") {
      const text = withToken(`readable ${detail}`);
      let pieces = name === "coded" ? [text] : [text.slice(0, -20), text.slice(-20)];
      for (const coding of detail.split("+")) pieces = await packed(coding, pieces);
      const lines = [...JSON_TYPE, "Content-Encoding", detail.replace("raw", "deflate").replace("+", ", ")];
      if (name === "coded") return send(sized(pieces[0], ...lines));
      response.writeHead(200, lines).write(pieces[0]);
      return void response.end(pieces[1]);
    }
    const cookies = ["a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "b=2; HttpOnly"];
    const slow = zlib.gzipSync("stored at another level", { level: 0 });
    return {
      cookies: () => send(sized("", ...cookies.flatMap((line) => ["Set-Cookie", line]))),
      secret: () => send(sized(`${ODD_JSON}, "token": "${token}"}`, ...JSON_TYPE)),
      "not-json": () => send(sized(`{oops "password": "${token}", <b>`, ...JSON_TYPE)),
      checksum: () =>
        send(sized(withToken("s3"), ...JSON_TYPE, "x-amz-checksum-sha256", digest("sha256", withToken("s3")))),
      "coded-checksum": () => send(sized(slow, "Content-Encoding", "gzip", "Content-MD5", digest("md5", slow))),
      frames: () => {
        const frames = withToken("two frames")
          .match(/.{1,40}/g)
          .map((part) => zlib.zstdCompressSync(part));
        return send(sized(Buffer.concat(frames), ...JSON_TYPE, "Content-Encoding", "zstd"));
      },
      redirect: () => send({ ...sized("", "Location", `${second.url}/landing`), status: 302 }),
      offer: () => send(sized(headers["accept-encoding"])),
      sent: () => response.req.rawHeaders,
      upload: () => "stored",
      query: () => "found",
    }[name]();
  }),
  { finished },
);
// Node 20's fetch holds on to the connection of a 304 with a length until the server closes it.
api.server.keepAliveTimeout = 100;
const fetched = ["all-bytes", "bom", "tar.gz", "odd-json", "usual-gzip", "204", "304", "103", "redirect"];
const plain = [...Object.keys(PLAIN), "cookies", ...(hasZstd ? ["frames"] : [])];
const settings = { url: api.url, token: key, plain, fetched, codings: CODINGS, query: "k=1&k=2&q=a%20b%2Bc" };
const ways = await threeWays("bodies.mjs", settings, { servers: [api, second], finished });

test.each(Object.keys(PLAIN).filter((name) => name !== "late-disposition"))(
  "%s replays with the same status line, headers and bytes",
  (name) => {
    const { status = 200, body = name === "until-close" ? "to the end" : "" } = PLAIN[name];
    expect(ways.same(`http ${name}`)).toMatchObject({ status, body: Buffer.from(body).toString("latin1") });
    if (`fetch ${name}` in ways.live) ways.same(`fetch ${name}`);
  },
);

test("a file name that is not ASCII keeps its bytes after a Content-Length", () => {
  const { live, recorded, replayed } = ways;
  const [expected, ...others] = [live, recorded, replayed].map((results) =>
    results["http late-disposition"].headers.toSorted(),
  );
  expect(others).toEqual([expected, expected]);
});

test("early hints and trailers reach the client", () => {
  expect(ways.replayed["http 103"].interim).toEqual([[103, "Link", "</a.css>; rel=preload"]]);
  expect(ways.replayed["http trailers"].trailers).toEqual(["X-Rows", "1"]);
});

test("the origin gets the client's own headers", () => {
  expect(JSON.parse(Buffer.from(ways.same("sent").body, "latin1"))).toEqual(
    expect.arrayContaining(["X-Twice", "1", "2", "x-Case"]),
  );
});

test.each(CODINGS.flatMap((name) => [`coded ${name}`, `streamed ${name}`]))(
  "a token in a %s response is redacted, for clients that decompress and ones that do not",
  (row) => {
    const note = `readable ${row.split(" ")[1]}`;
    const { live, recorded, replayed, text } = ways;
    expect(recorded[`http ${row}`]).toEqual({ coding: live[`http ${row}`].coding, body: withToken(note) });
    expect(replayed[`http ${row}`]).toEqual({
      coding: live[`http ${row}`].coding,
      body: withToken(note, "[redacted]"),
    });
    expect(recorded[`fetch ${row}`]).toEqual(live[`fetch ${row}`]);
    if (live[`fetch ${row}`] === withToken(note)) expect(replayed[`fetch ${row}`]).toBe(withToken(note, "[redacted]"));
    expect(text).toContain(note);
  },
);

test.each(["gzip", "deflate", "br", "aws-chunked", ...(hasZstd ? ["zstd"] : [])])(
  "a request in %s is sent as it is and stored readably",
  (name) => {
    expect(ways.same(`upload ${name}`)).toBe('"stored"');
    const [live, recorded] = api.hits.filter(({ url }) => url === `/upload/${name}`);
    if (name === "aws-chunked") expect(`${recorded.body}`).toContain("x-amz-checksum-crc32:");
    else expect(recorded.body).toEqual(live.body);
    expect(ways.text).toMatch(new RegExp(`readable ${name}\\\\?",\\s*\\\\?"api_key\\\\?": ?\\\\?"\\[redacted`));
  },
);

test.runIf(hasZstd)("every frame of a zstd body is decoded", () => {
  const wire = Buffer.from(ways.replayed["http frames"].body, "latin1");
  expect(`${zlib.zstdDecompressSync(wire)}`).toBe(withToken("two frames", "[redacted]"));
});

test("no part of a secret is on disk", () => {
  for (const part of `${token}${key}`.match(/.{12}/g)) expect(ways.text).not.toContain(part);
});

test("a coding that this Node cannot decode is not offered", () => {
  expect(ways.recorded.offer).toBe(hasZstd ? "gzip, zstd;q=0.5" : "gzip");
});

test("HEAD keeps its coding and length, and has no body", () => {
  expect(ways.same("head")).toMatchObject({ body: "", headers: expect.arrayContaining(["gzip", "Content-Length"]) });
  ways.same("fetch head");
});

test("redaction leaves every other byte of odd or broken JSON", () => {
  for (const name of ["secret", "notJson"])
    expect(ways.replayed[name]).toBe(ways.live[name].replace(token, "[redacted]"));
});

test("two cookies stay two lines", () => {
  const lines = ways.replayed["http cookies"].headers.filter((_, index, all) => all[index - 1] === "Set-Cookie");
  expect(lines).toEqual([
    expect.stringMatching(/^a=.*; Expires=Wed, 21 Oct/),
    expect.stringMatching(/^b=.*; HttpOnly$/),
  ]);
});

test("a replayed checksum is never false of the bytes sent", () => {
  const { headers, body } = ways.replayed.checksum;
  expect(body).toBe(withToken("s3", "[redacted]"));
  expect(headers).toMatchObject({
    "x-amz-checksum-sha256": digest("sha256", body),
    "content-length": `${body.length}`,
  });
  expect(ways.recorded.codedChecksum.headers).toContain("Content-MD5");
  expect(ways.replayed.codedChecksum.headers).not.toContain("Content-MD5");
});

test("a redirect to another origin is followed, or not, as it was live", () => {
  expect(ways.same("fetch redirect")).toMatchObject({ redirected: true, url: expect.stringMatching(/landing$/) });
  expect(ways.same("manual")).toMatchObject({ status: 302, redirected: false });
});

test("a query matches in any order of keys, but not of one key's values", async () => {
  const replay = (query) => ways.replay({ only: "query", query }, ["--allow-unused"]);
  const [moved, swapped] = await Promise.all([replay("q=a%20b%2Bc&k=1&k=2"), replay("k=2&k=1&q=a%20b%2Bc")]);
  expect(moved).toMatchObject({ status: 0, stdout: '{"query":200}' });
  expect(swapped).toMatchObject({ status: 1, stdout: '{"query":424}' });
});
