import { randomBytes } from "node:crypto";
import { createSecureServer } from "node:http2";
import { createServer as createHttpsServer } from "node:https";
import { createServer } from "node:net";
import grpc from "@grpc/grpc-js";
import { describe, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { authority } from "../support/certificates.ts";
import { listen, origin } from "../support/origin.ts";
import { threeWays, untilFileEnds } from "./three-ways.ts";

const finished = untilFileEnds();
const token = randomBytes(18).toString("hex");
const words = ["red", "green", "blue"];

function webSocketServer(identity) {
  const server = createHttpsServer(identity);
  new WebSocketServer({
    server,
    perMessageDeflate: { threshold: 0 },
    verifyClient: ({ req }) => req.url !== "/private",
    handleProtocols: (offered) => [...offered].at(-1),
  }).on("connection", (socket) => {
    socket.on("error", () => {}).send("welcome");
    socket.on("message", (data, binary) => {
      if (`${data}` === "close") socket.close(4002, "as asked");
      else if (`${data}` === "drop") socket.terminate();
      else socket.send(data, { binary });
    });
  });
  return server;
}

function http2Server(identity) {
  return createSecureServer(identity).on("stream", (stream, { ":path": path, "x-twice": twice }) => {
    const respond = (options) => stream.respond({ "x-kind": ["a", "b"] }, { sendDate: false, ...options });
    stream.on("error", () => {});
    if (path.startsWith("/empty")) return respond({ endStream: true });
    if (path === "/hints") stream.additionalHeaders({ ":status": 103, link: "</a.css>" });
    respond({ waitForTrailers: true });
    stream.on("wantTrailers", () => stream.sendTrailers({ "x-got": `${twice}` }));
    if (path === "/reset") stream.write("part", () => stream.session.ping(() => stream.close(11)));
    else if (path === "/lost") stream.write("part", () => stream.session.ping(() => stream.session.destroy(2)));
    else if (path === "/trailers") stream.pipe(stream);
    else stream.end("over either");
  });
}

function grpcServer() {
  const server = new grpc.Server({ "grpc.default_compression_algorithm": 2 });
  const rows = new grpc.Metadata();
  rows.set("rows", "3");
  const methods = {
    Shout: [
      "unary",
      ({ request }, done) =>
        request === "fail" ? done({ code: 5, details: "no such word" }) : done(null, `${request}!`, rows),
    ],
    Spell: [
      "serverStream",
      (call) => {
        for (const letter of call.request) call.write(letter);
        call.end(rows);
      },
    ],
    Join: [
      "clientStream",
      (call, done) => {
        const heard = [];
        call.on("data", (word) => heard.push(word)).on("end", () => done(null, heard.join("+")));
      },
    ],
    Echo: [
      "bidi",
      (call) =>
        call.on("data", (word) => (word === "stop" ? call.end() : call.write(word))).on("end", () => call.end()),
    ],
    Greet: ["bidi", (call) => call.on("data", (word) => call.end(void call.write(`${word} back`))).write("hello")],
  };
  for (const [name, [kind, handle]] of Object.entries(methods)) {
    server.register(`/test.Words/${name}`, handle, Buffer.from, String, kind);
  }
  const injector = server.createConnectionInjector(grpc.ServerCredentials.createInsecure());
  finished(() => server.forceShutdown());
  return createServer((socket) => injector.injectConnection(socket));
}

const { ca, server } = await authority();
const identity = await server();
const ws = await listen(webSocketServer(identity), { finished, scheme: "wss" });
const h2 = await listen(http2Server(identity), { finished, scheme: "https" });
const h1 = await origin(({ body }, response) => `${body} over ${response.req.httpVersion}`, { finished });
const rpc = await listen(grpcServer(), { finished });
const settings = {
  wsUrl: ws.url,
  h2Url: h2.url,
  h1Url: h1.url,
  grpcAddress: `127.0.0.1:${rpc.port}`,
  ca,
  token,
  words,
};
const ways = await threeWays("conversations.mjs", settings, { servers: [ws, h2, h1, rpc], finished, file: "tape.db" });

async function replayOnly(only, changes) {
  const { status, stdout, stderr } = await ways.replay({ only, ...changes }, ["--allow-unused"]);
  return { status, stderr, result: JSON.parse(stdout)[only] };
}

describe("WebSocket", () => {
  test("each answer follows its message, with the subprotocol and the close code", () => {
    expect(ways.same("chat")).toEqual(["open v2", "welcome", "red", "00ff", "close 4001 bye"]);
  });

  test("it ends as it did live", () => {
    expect(ways.same("serverCloses").at(-1)).toBe("close 4002 as asked");
    expect(ways.same("dropped").at(-1)).toBe("close 1006 ");
    expect(ways.same("leftOpen").at(-1)).toBe("stay");
  });

  test("a ping is answered", () => {
    expect(ways.same("ping").at(-1)).toBe("close 4000 ponged");
  });

  test("a refused handshake is refused again", () => {
    expect(ways.same("refused")[0]).toBe("Unexpected server response: 401");
  });

  test("a secret in a message is redacted, though the server would compress it", () => {
    expect(ways.recorded.wsSecret).toEqual(ways.live.wsSecret);
    expect(ways.replayed.wsSecret[2]).toBe('{"api_key":"[redacted]"}');
    expect(ways.text).not.toContain(token);
  });

  test("another message is a miss", async () => {
    const { status, result } = await replayOnly("chat", { words: ["pink"] });
    expect(status).toBe(1);
    expect(result).toEqual(["open v2", "welcome", expect.stringMatching(/^close 1008 ERR_OFFTAPE_MISS/)]);
  });
});

describe("HTTP/2", () => {
  test("headers, early hints and trailers are as they were", () => {
    expect(ways.same("trailers")).toMatchObject({ body: "sent", trailers: ["x-got", "1, 2"] });
    expect(ways.same("hints").interim).toEqual([":status", "103", "link", "</a.css>"]);
    expect(ways.same("headOnly")).toMatchObject({
      "headers end": 1,
      headers: [":status", "200", "x-kind", "a", "x-kind", "b"],
    });
  });

  test("a reset stream leaves its connection usable", () => {
    expect(ways.same("reset")).toMatchObject([{ body: "part", reset: 11 }, { reset: 0 }]);
  });

  test("a failed connection fails its stream", () => {
    expect(ways.same("lost")).toMatchObject({ body: "part", error: "ERR_HTTP2_SESSION_ERROR" });
  });

  test("a request that the client broke off is not taken for a whole one", () => {
    expect(ways.same("brokenUpload")).toBe(2);
    expect(ways.text).toContain("/trailers");
    expect(ways.text).not.toContain("?broken");
  });

  test("a recording of it replays over HTTP/1.1", async () => {
    expect(await replayOnly("crossed", { overHttp1: true })).toMatchObject({ status: 0, result: ways.same("crossed") });
  });

  test("an origin without it is called over HTTP/1.1", () => {
    expect([ways.recorded.fallback, ways.replayed.fallback]).toEqual(Array(2).fill('"sent over 1.1"'));
  });
});

describe("gRPC", () => {
  test.each([
    ["unary", { heard: ["hello!"], code: 0, rows: ["3"] }],
    ["failing", { code: 5, details: "no such word" }],
    ["serverStream", { heard: ["a", "b", "c"], code: 0, rows: ["3"] }],
    ["clientStream", { heard: ["red+green+blue"], code: 0 }],
    ["oneMessage", { heard: ["alone"], code: 0 }],
    ["bidi", { heard: words, code: 0 }],
    ["serverEndsFirst", { heard: [], code: 0 }],
    ["serverSpeaksFirst", { heard: ["hello", "thanks back"], code: 0 }],
  ])("%s", (name, expected) => {
    expect(ways.same(name)).toMatchObject(expected);
  });

  test("a secret in a compressed message is redacted", () => {
    expect(ways.recorded.compressed).toEqual(ways.live.compressed);
    expect(ways.replayed.compressed).toMatchObject({ code: 0, heard: [expect.stringContaining("squeezed")] });
    expect(ways.replayed.compressed.heard[0]).not.toContain(token);
    expect(ways.text).toContain("squeezed");
  });

  test.concurrent.each([
    ["another first message", "bidi", { words: ["pink"] }],
    ["another later message", "clientStream", { words: ["red", "green", "pink"] }],
    ["one message fewer", "clientStream", { words: ["red", "green"] }],
    ["a second message where one was recorded", "oneMessage", { addsMessage: true }],
  ])("%s is a miss", async (_, only, changes) => {
    const { status, result } = await replayOnly(only, changes);
    expect(status).toBe(1);
    expect(result).toMatchObject({ code: 9, details: expect.stringContaining("ERR_OFFTAPE_MISS") });
  });
});
