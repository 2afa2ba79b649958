import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { authority } from "../support/certificates.ts";
import { listen, origin } from "../support/origin.ts";
import { offtape, scratch } from "../support/run.ts";
import { fixture, resultsOf, threeWays, untilFileEnds } from "./three-ways.ts";

const finished = untilFileEnds();
const password = randomBytes(12).toString("hex");
const login = `Basic ${Buffer.from(`me:${password}`).toString("base64")}`;
const describeHit = ({ url, headers }) =>
  `${headers.host}${url}${headers["proxy-authorization"] ? " with a login" : ""}`;

/** Only it knows where the names under `.test` are. */
function corporateProxy(ports, isWelcome) {
  return createServer((incoming, response) => {
    if (!isWelcome(incoming)) return void response.writeHead(407).end();
    const { hostname, pathname: path } = new URL(incoming.url);
    const options = { host: "127.0.0.1", port: ports[hostname], path, headers: { host: incoming.headers.host } };
    request(options, (answer) => answer.pipe(response)).end();
  }).on("connect", (incoming, socket) => {
    if (!isWelcome(incoming)) return void socket.end("HTTP/1.1 407 Log in\r\n\r\n");
    const upstream = connect(ports[incoming.url.split(":")[0]], "127.0.0.1").on("error", () => socket.destroy());
    socket.on("error", () => upstream.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(upstream).pipe(socket);
  });
}

const { ca, server } = await authority();
const identity = await server(["secure.test"]);
const secure = await origin(describeHit, { finished, create: (handle) => createSecureServer(identity, handle) });
new WebSocketServer({ server: secure.server }).on("connection", (socket) => socket.send("through"));
const plain = await origin(describeHit, { finished });
const ports = { "secure.test": secure.port, "plain.test": plain.port };
const isWelcome = ({ headers }) => headers["proxy-authorization"] === login;
const proxy = await listen(corporateProxy(ports, isWelcome), { finished });
const settings = { proxy: proxy.url.replace("//", `//me:${password}@`), ca };
const ways = await threeWays("routes.mjs", settings, { servers: [proxy, secure, plain], finished });

test.each([
  ["agent", '"secure.test/agent"'],
  ["undici", '"secure.test/undici"'],
  ["plainTunnel", '"plain.test/tunnel"'],
  ["absolute", '"plain.test/absolute"'],
  ["webSocket", "through"],
  ["untrusted", "UNABLE_TO_VERIFY_LEAF_SIGNATURE"],
])("%s: a corporate proxy is used when live, with its login", (name, expected) => {
  expect(ways.same(name)).toBe(expected);
});

test("the true origin is stored, and nothing of the proxy", () => {
  expect(ways.text).toContain("https://secure.test/agent");
  expect(ways.text).not.toMatch(new RegExp(`127\\.0\\.0\\.1|proxy-|${password}|${login}`, "i"));
});

test("what was recorded behind a proxy replays without one", async () => {
  expect(resultsOf(await ways.replay({ proxy: undefined }))).toEqual(ways.live);
});

const wrapped = (mode, path, flags, settings) =>
  offtape([mode, path, ...flags, "--", process.execPath, fixture("routes.mjs"), JSON.stringify(settings)]);

test("--upstream sends the stand-in its own Host, and stores the origin", async () => {
  const path = join(scratch(), "tape.json");
  const flags = ["--upstream", `https://stand-in.test=${plain.url}/base`];
  const { standIn } = resultsOf(await wrapped("record", path, flags, { only: "standIn", standIn: true }));
  expect(standIn).toBe(`"127.0.0.1:${plain.port}/base/v1/items?page=2"`);
  expect(readFileSync(path, "utf8")).toContain("https://stand-in.test/");
});

test("allowed and replayed calls on one connection are decided one by one, and the program exits", async () => {
  const allowed = await origin(describeHit);
  const proxy = await listen(corporateProxy({ ...ports, "allowed.test": allowed.port }, () => true));
  const path = join(scratch(), "tape.json");
  const settings = { only: "inTurn", allowedUrl: "http://allowed.test", sharedProxy: proxy.url };
  const expected = { inTurn: ['"allowed.test/a"', '"plain.test/between"', '"allowed.test/b"'] };
  for (const mode of ["record", "replay"]) {
    expect(resultsOf(await wrapped(mode, path, ["--allow-host", "allowed.test"], settings))).toEqual(expected);
  }
  expect(allowed.hits).toHaveLength(4);
  expect(plain.hits.filter(({ url }) => url === "/between")).toHaveLength(1);
  expect(readFileSync(path, "utf8")).not.toContain("allowed.test");
});
