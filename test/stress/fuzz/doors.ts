// Damaged frames on the private socket, and damaged HTTP inside sound frames or at the proxy.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { setImmediate } from "node:timers/promises";
import { createJsonSessionStore, startExternalCoordinator } from "offtape";
import { encodeFrame } from "../../../src/capture/socket/frames.ts";
import { damagedBytes, damagedValue } from "./damage.ts";

const LINGER_MS = 300;
const URL = "http://api.test/a";
const CONNECT = { kind: "connect", destination: { host: "api.test", port: 80, secure: false, tls: { ca: "a" } } };
const QUESTIONS = [
  { kind: "policy" },
  { kind: "passes", host: "api.test", port: 80 },
  { kind: "offer", request: { method: "GET", url: URL, headers: [["accept", "*/*"]] } },
  { kind: "tell", event: { kind: "environment", variables: { API_KEY: "a-long-enough-key-1" } } },
  { kind: "tell", event: { kind: "lookup", host: "api.test", addresses: ["192.0.2.1"] } },
  { kind: "tell", event: { kind: "refused", method: "CONNECT", url: "db.test:5432", reason: "not HTTP" } },
  { kind: "tell", event: { kind: "problem", message: "too large" } },
  { kind: "identity", error: { code: "E", message: "no" } },
];

const bytes = (text) => Buffer.from(text, "latin1");
const http1 = (line, headers, rest = "") => bytes(`${line} HTTP/1.1\r\nHost: api.test\r\n${headers}\r\n${rest}`);
const UPGRADE = `Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${"A".repeat(22)}==\r\n`;
const GET = http1("GET /a", "");
/** The preface, empty settings, and the headers of a GET. */
const HTTP2 = bytes(
  "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0\0\0\x10\x01\x05\0\0\0\x01\x82\x86\x04\x02/a\x01\x08api.test",
);

/** What a client might say. `login` is its header for a proxy. */
const conversations = (login = "") => [
  http1(`GET ${URL}`, login),
  http1(`POST ${URL}`, `${login}Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n`, "2\r\nab\r\n0\r\n\r\n"),
  http1(`PUT ${URL}`, `${login}Expect: 100-continue\r\nContent-Length: 2\r\n`, `ab${GET}`),
  http1("GET /socket", UPGRADE, "\x81\x82\0\0\0\0hi\x88\x80\0\0\0\0"),
  HTTP2,
  ...[GET, HTTP2, bytes("\x16\x03\x01\0\x04\x01\0\0\0")].map((inner) =>
    Buffer.concat([http1("CONNECT api.test:80", login), inner]),
  ),
];

const CASSETTE = {
  version: 1,
  interactions: [
    { request: { url: URL }, response: { text: "the answer" } },
    { request: { url: "ws://api.test/socket" }, response: { status: 101, frames: [{ from: "client", text: "hi" }] } },
  ],
};

/** Sends the bytes in two pieces and hangs up. Gives all that came back, once the door has hung up too. */
async function exchange(address, sent, random) {
  const socket = connect(address).on("error", () => {});
  const received = [];
  socket.on("data", (chunk) => received.push(chunk));
  const closed = new Promise((resolve) => socket.on("close", resolve));
  const cut = random.below(sent.length);
  await new Promise((resolve) => socket.write(sent.subarray(0, cut), resolve));
  await setImmediate();
  socket.end(sent.subarray(cut));
  // After some HTTP/2 errors Node stops reading, and so keeps the connection until the run ends.
  if (sent.includes("PRI * ")) socket.setTimeout(LINGER_MS, () => socket.destroy());
  await closed;
  return Buffer.concat(received);
}

const framed = (said) => Buffer.concat([encodeFrame(CONNECT), encodeFrame(undefined, said)]);

/** Each gives an address and the bytes to send there. */
const ATTEMPTS = {
  frames: ({ door }, random) => {
    const sound = random.pick([framed(GET), encodeFrame(random.pick(QUESTIONS))]);
    return [door, damagedBytes(sound, random)];
  },
  messages: ({ door }, random) => {
    const message = encodeFrame(damagedValue(random.pick([CONNECT, CONNECT, ...QUESTIONS]), random));
    return [door, Buffer.concat([message, encodeFrame(undefined, GET)])];
  },
  socket: ({ door }, random) => [door, framed(damagedBytes(random.pick(conversations()), random))],
  proxy: ({ proxy, credential }, random) => {
    const login = `Proxy-Authorization: Basic ${btoa(`offtape:${credential}`)}\r\n`;
    return [proxy, damagedBytes(random.pick(conversations(login)), random)];
  },
};

export async function doors(random) {
  writeFileSync("doors.json", JSON.stringify(CASSETTE));
  const store = createJsonSessionStore({ path: "doors.json", readOnly: true });
  const { childEnvironment, finish } = await startExternalCoordinator({ mode: "replay", store, allowRepeats: true });
  const { port, credential } = JSON.parse(childEnvironment.OFFTAPE_PROXY);
  const door = { path: JSON.parse(childEnvironment.OFFTAPE_DOORS)[0].socket };
  const kind = random.pick(Object.keys(ATTEMPTS));
  try {
    const [address, sent] = ATTEMPTS[kind]({ door, proxy: { host: "127.0.0.1", port }, credential }, random);
    writeFileSync("input.bin", sent);
    const reply = await exchange(address, sent, random);
    assert.match(String(await exchange(door, encodeFrame(QUESTIONS[2]), random)), /the answer/, "the next client");
    return `${kind} ${reply.length > 0 ? "answered" : "dropped"}`;
  } finally {
    await finish("completed");
    store.close();
  }
}
