import { EventEmitter, once } from "node:events";
import { createServer as createSecureServer } from "node:https";
import { createServer } from "node:net";
import { expect, test } from "vitest";
import { authority } from "../support/certificates.ts";
import { listen, origin } from "../support/origin.ts";
import { threeWays, untilFileEnds } from "./three-ways.ts";

const finished = untilFileEnds();
const EVENTS = { "Content-Type": "text/event-stream" };
const later = (action, ms = 30) => void setTimeout(action, ms);

function handler() {
  const news = new EventEmitter();
  const waiting = new Set();
  const callsOn = new WeakMap();
  const routes = {
    chunks(response) {
      // As bytes, so that the three arrive together and no version of Node joins them.
      const head = "HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n";
      response.socket.end(`${head}3\r\none\r\n3\r\ntwo\r\n5\r\nthree\r\n0\r\n\r\n`);
    },
    async "in-step"(response) {
      response.writeHead(200, EVENTS).flushHeaders();
      await once(news, "/step");
      response.end("data: stepped\n\n");
    },
    step: (_response, { url }) => news.emit(url),
    open: (response) => void response.writeHead(200, EVENTS).write("data: one\n\n"),
    endless(response) {
      const timer = setInterval(() => response.write("data: tick\n\n"), 10);
      response.on("close", () => clearInterval(timer));
    },
    "last-event"(response) {
      response.writeHead(200, EVENTS).write("data: [DONE]\n\n");
      later(() => response.end());
    },
    never(_response, { url }) {
      waiting.add(url);
      news.emit(url);
    },
    async "when-asked"(_response, { url }) {
      const awaited = url.replace("/when-asked", "");
      if (!waiting.has(awaited)) await once(news, awaited);
      return waiting.delete(awaited);
    },
    "late-body"(response, { url }) {
      const text = `the whole of ${url}`;
      response.writeHead(429, url.endsWith("status") ? { "Content-Length": text.length } : {}).flushHeaders();
      later(() => response.end(text), 150);
    },
    async "too-late"(response) {
      response.write("early");
      await once(news, "/step?late");
      response.end("late");
    },
    cut(response, { url }) {
      const { socket } = response;
      if (url.endsWith("silent")) return void socket.destroy();
      if (url.endsWith("short")) response.writeHead(200, { "Content-Length": 100 }).write("onetwothree");
      else for (const piece of ["one", "two", "three"]) response.write(piece);
      later(() => (url.endsWith("reset") ? socket.resetAndDestroy() : socket.destroy()), 400);
    },
    echo: (response, { body }) => void response.end(body),
    who: ({ socket }) => socket.getPeerCertificate().subject?.CN ?? "nobody",
    reuse({ socket }, { url }) {
      if (url.endsWith("drop")) return void socket.destroy();
      callsOn.set(socket, (callsOn.get(socket) ?? 0) + 1);
      return callsOn.get(socket);
    },
  };
  return (request, response) => {
    response.sendDate = false;
    return routes[request.url.split(/[/?]/)[1]](response, request);
  };
}

const { ca, server, client } = await authority();
const options = { ...(await server(["127.0.0.1", "api.test"])), ca, requestCert: true, rejectUnauthorized: false };
const identity = await client("me.test");
const api = await origin(handler(), { finished });
const create = (handle) => createSecureServer(options, handle);
const secure = await origin(handler(), { finished, create, scheme: "https" });
const closed = await listen(createServer(), { finished });
closed.server.close();
const settings = {
  url: api.url,
  secureUrl: secure.url,
  closedUrl: closed.url,
  tls: { ca, ...identity },
};
const ways = await threeWays("streams.mjs", settings, { servers: [api, secure], finished });

test("a stream replays in the chunks that were written", () => {
  expect(ways.same("chunks").chunks).toEqual(["one", "two", "three"]);
});

test("headers are forwarded before the body has begun", () => {
  expect(ways.same("inStep")).toBe("data: stepped\n\n");
});

test("a stream that stays open, an endless one and a long poll let the run end", () => {
  expect(ways.same("staysOpen")).toEqual({ text: "data: one\n\n" });
  expect(ways.same("endless")).toBe("data: tick\n\n");
  expect(ways.same("longPoll")).toBe(200);
});

test("a client may hang up right after the last event", () => {
  expect(ways.same("lastEvent")).toEqual({ text: "data: [DONE]\n\n" });
});

test("a body that the client never read, or cancelled, is recorded whole", () => {
  expect(ways.same("statusOnly")).toBe(429);
  expect(ways.same("retry")).toEqual([429, "onetwothree"]);
  expect(ways.text).toContain("the whole of /late-body/status");
  expect(ways.text).toContain("the whole of /late-body/limited");
});

test("a client that timed out times out again", () => {
  expect(ways.same("timeout").error).toBe("RangeError");
  expect(ways.same("bodyTimeout")).toBe("gave up");
});

test.each(["before", "waiting", "reading"])("an abort (%s) rejects as it did live", (step) => {
  expect(ways.same(`abort ${step}`).error).toMatch(/RangeError|AbortError/);
  expect(ways.text).not.toContain("/never/before");
});

test.each([
  ["hang-up", "onetwothree", "ECONNRESET", "UND_ERR_SOCKET"],
  ["reset", "onetwothree", "ECONNRESET", "ECONNRESET"],
  ["short body", "onetwothree", "ECONNRESET", "UND_ERR_SOCKET"],
  ["no answer", "", "ECONNRESET", "UND_ERR_SOCKET"],
  ["refusal", "", "ECONNREFUSED", "ECONNREFUSED"],
  ["unknown host", "", "ENOTFOUND", "ENOTFOUND"],
  ["bad certificate", "", "SELF_SIGNED_CERT_IN_CHAIN", "SELF_SIGNED_CERT_IN_CHAIN"],
])("%s: the same bytes, then each client's own error", (name, body, httpCode, fetchCode) => {
  expect(ways.same(`http ${name}`)).toMatchObject({ body, error: httpCode });
  expect(ways.same(`fetch ${name}`)).toMatchObject({ error: fetchCode, ...(body && { text: body }) });
});

test("a client that waits for `continue` or `secureConnect` gets it", () => {
  expect(ways.same("continue")).toMatchObject({ body: "sent on continue", interim: [[100]] });
  expect(ways.same("secureConnect").body).toBe("sent late");
});

test("the real connection is verified and identified as the client asked, and neither is stored", () => {
  expect(ways.same("clientCertificate").body).toBe('"me.test"');
  expect(ways.same("unverified").body).toBe('"nobody"');
  expect(ways.same("wrongName").error).toBe("ERR_TLS_CERT_ALTNAME_INVALID");
  for (const pem of Object.values(identity)) expect(ways.text).not.toContain(pem.split("\n")[2]);
});

test("a client that resolves names itself is stored under the name", () => {
  expect(ways.same("ownLookup").body).toBe('"me.test"');
  expect(ways.same("ownAddress").status).toBe(200);
  expect(ways.text).toMatch(/https:\/\/api\.test:\d+\/who\?lookup/);
  expect(ways.text).toContain("http://resolved.test/echo?by-address");
});

test("an offer to switch to HTTP/2 is an ordinary request", () => {
  expect(ways.same("upgradeOffer")).toMatchObject({ status: 200, body: "1.1" });
});

test("the origin's connection is reused as the client's is, and a dropped POST is not sent again", () => {
  expect(ways.same("reuse")).toEqual(["1", "2", "ECONNRESET", "1"]);
  expect(api.hits.filter(({ url }) => url === "/reuse/drop")).toHaveLength(2);
});
