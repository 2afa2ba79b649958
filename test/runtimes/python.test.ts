import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { listen, origin } from "../support/origin.ts";
import { offtape } from "../support/run.ts";
import { corporateProxy, fixture, need, stage } from "./runtimes.ts";

const IGNORE_THE_PROXY = [
  "urllib_without_proxies",
  "http_client",
  "bare_urllib3",
  "requests_without_env",
  "httpx_without_env",
  "httpx_transport",
  "httpx_async_transport",
  "default_aiohttp",
  "aiohttp_own_trust",
];
const WEBSOCKETS = ["websockets_client", "websocket_client", "aiohttp_websocket"];

const echoPath = ({ url }) => ({ path: url });
const answers = (names) => Object.fromEntries(names.map((name) => [name, JSON.stringify({ path: `/${name}` })]));
const clients = (python, url, names) => [python, fixture("clients.py"), url, ...names];
const passed = { status: 0 };

describe.for(["python-3.11", "python-3.14"])("%s", (version) => {
  test("clients that ignore the proxy or bring their own trust are recorded and replayed", async (context) => {
    const python = need(context, version);
    const { api, wrap } = await stage(echoPath);
    new WebSocketServer({ server: api.server }).on("connection", (socket) =>
      socket.on("message", (message) => socket.send(`${message} pong`)),
    );
    const command = clients(python, "https://api.test", [...IGNORE_THE_PROXY, ...WEBSOCKETS]);
    const expected = {
      ...answers(IGNORE_THE_PROXY),
      ...Object.fromEntries(WEBSOCKETS.map((name) => [name, "ping pong"])),
    };

    const recorded = await wrap("record", command);
    expect(JSON.parse(recorded.stdout), recorded.stderr).toEqual(expected);
    const connections = api.connections();
    const replayed = await wrap("replay", command);
    expect(replayed).toMatchObject({ ...passed, stdout: recorded.stdout });
    expect(api.connections()).toBe(connections);
  });
});

test("uvloop, which connects in C, is captured and guarded too", async (context) => {
  const python = need(context, "python-3.14");
  const { wrap } = await stage(echoPath);
  const captured = ["httpx_async_transport", "aiohttp_own_trust"];
  const command = clients(python, "https://api.test", [...captured, "raw_asyncio"]);
  const { stdout } = await wrap("record", command, { env: { EVENT_LOOP: "uvloop", SSL_CERT_FILE: undefined } });
  const refused = { error: expect.stringContaining("ERR_OFFTAPE_MISS") };
  expect(JSON.parse(stdout)).toEqual({ ...answers(captured), raw_asyncio: refused });
});

test("plain HTTP on loopback is recorded from clients that ignore the proxy", async (context) => {
  const python = need(context, "python-3.14");
  const { wrap } = await stage(echoPath);
  const plain = await origin(echoPath);
  const command = clients(python, plain.url, IGNORE_THE_PROXY);
  expect(JSON.parse((await wrap("record", command)).stdout)).toEqual(answers(IGNORE_THE_PROXY));
  const replayed = await wrap("replay", command);
  expect(replayed).toMatchObject(passed);
  expect(JSON.parse(replayed.stdout)).toEqual(answers(IGNORE_THE_PROXY));
  expect(plain.hits).toHaveLength(IGNORE_THE_PROXY.length);
  expect(plain.hits.flatMap(({ headers }) => Object.keys(headers))).not.toContain("proxy-authorization");
});

test("the real call is verified as the client asked, and shows its certificate", async (context) => {
  const python = need(context, "python-3.14");
  const who = (_hit, response) => ({ client: response.socket.getPeerCertificate().subject?.CN ?? null });
  const { api, ca, folder, wrap } = await stage(who, { tls: { requestCert: true, rejectUnauthorized: false } });
  const { cert, key } = await ca.client("me.test");
  writeFileSync(join(folder, "client.pem"), cert);
  writeFileSync(join(folder, "client.key"), key);

  const trusted = await wrap(
    "record",
    clients(python, "https://api.test", ["httpx_certifi", "requests_client_certificate"]),
  );
  expect(JSON.parse(trusted.stdout)).toEqual({
    httpx_certifi: { error: expect.stringContaining("ReadError") },
    requests_client_certificate: '{"client":"me.test"}',
  });
  expect(readFileSync(join(folder, "tape.json"), "utf8")).not.toContain(key.split("\n")[1]);

  const names = ["http_client", "requests_unverified", "httpx_without_env"];
  const untrusted = await wrap("record", clients(python, "https://api.test", names), {
    env: { SSL_CERT_FILE: undefined },
  });
  expect(JSON.parse(untrusted.stdout)).toEqual({
    http_client: { error: expect.stringContaining("ConnectionResetError") },
    requests_unverified: '{"client":null}',
    httpx_without_env: '{"client":null}',
  });
  expect(api.hits.map(({ url }) => url)).toEqual([
    "/requests_client_certificate",
    "/requests_unverified",
    "/httpx_without_env",
  ]);
});

test("a proxy that the program names itself carries the real call, and is not needed on replay", async (context) => {
  const python = need(context, "python-3.14");
  const { api, wrap } = await stage(echoPath);
  const proxy = await corporateProxy(api.port);
  const program = `
import urllib.request as r
print(r.build_opener(r.ProxyHandler({"https": "${proxy.url}"})).open("https://api.test/a").status)`;
  for (const mode of ["record", "replay"]) {
    expect(await wrap(mode, [python, "-c", program], { flags: [] })).toMatchObject({ ...passed, stdout: "200\n" });
  }
  expect([proxy.connections(), api.hits.length]).toEqual([1, 1]);
});

test("a client that cannot be captured is refused and reported, when recording too", async (context) => {
  const python = need(context, "python-3.11");
  const { api, wrap } = await stage(echoPath, { files: { "empty.json": { version: 1, interactions: [] } } });
  const plain = await origin(echoPath);
  const refused = { error: expect.stringContaining("ERR_OFFTAPE_MISS") };
  for (const [mode, url] of [
    ["record", "https://api.test"],
    ["record", plain.url],
    ["record", api.url],
    ["replay", "https://api.test"],
  ]) {
    const file = mode === "replay" ? "empty.json" : "tape.json";
    const { status, stdout, stderr } = await wrap(mode, clients(python, url, ["raw_socket", "raw_asyncio"]), { file });
    expect(JSON.parse(stdout), `${mode} ${url}`).toEqual({ raw_socket: refused, raw_asyncio: refused });
    expect(stderr).toContain("a client that offtape cannot capture");
    expect(status).toBe(1);
  }
  expect([...plain.hits, ...api.hits]).toEqual([]);
});

test("databases on loopback, the program's own server and the user's sitecustomize are left alone", async (context) => {
  const python = need(context, "python-3.14");
  const database = await listen(createServer((socket) => socket.write("hello ") && socket.pipe(socket)));
  const program = `
import http.server, socket, sys, threading, sitecustomize, urllib.request, http.client
db = socket.create_connection(("localhost", ${database.port})); greeting = db.recv(6); db.sendall(b"PING\\r\\n")
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self): self.send_response(201); self.end_headers()
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
direct = http.client.HTTPConnection("localhost", server.server_port); direct.request("GET", "/")
print(greeting + db.recv(6)[:4], direct.getresponse().status, urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}").status)
print(sitecustomize.MINE, urllib.request.urlopen("https://api.test/").status)`;
  const { folder, wrap } = await stage(echoPath, { files: { "mine/sitecustomize.py": "MINE = 'mine'" } });
  const env = { PYTHONPATH: join(folder, "mine") };
  for (const mode of ["record", "replay"]) {
    expect(await wrap(mode, [python, "-c", program], { env })).toMatchObject({
      ...passed,
      stdout: "b'hello PING' 201 201\nmine 200\n",
    });
  }
  expect(JSON.parse(readFileSync(join(folder, "tape.json"), "utf8")).interactions).toHaveLength(1);
});

test("secrets that Python loads itself, and the proxy's credential, never reach the file", async (context) => {
  const python = need(context, "python-3.14");
  const [loaded, read] = ["q7Zr41LmX9vB2kTs8WdE", "h3Jn86PcY5uA0gRf4NxV"];
  const files = { ".env": `SHOP_API_KEY=${loaded}`, "other.env": `MAIL_SECRET=${read}` };
  const { api, folder, wrap } = await stage(({ body }) => ({ echo: `${body}` }), { files });
  const program = `
import dotenv, os, urllib.request
dotenv.load_dotenv(".env")
words = [os.environ["SHOP_API_KEY"], dotenv.dotenv_values("other.env")["MAIL_SECRET"], os.environ["OFFTAPE_PROXY"]]
urllib.request.urlopen("https://api.test/", " ".join(words).encode()).read()
print(os.environ["https_proxy"])`;
  const { stdout } = await wrap("record", [python, "-c", program]);
  const secrets = [loaded, read, new URL(stdout).password];
  const tape = readFileSync(join(folder, "tape.json"), "utf8");
  expect(secrets.filter((secret) => api.hits[0].body.includes(secret))).toEqual(secrets);
  expect(secrets.filter((secret) => tape.includes(secret))).toEqual([]);
});

test("a name that the program looks up itself is answered from the recording, and another is refused", async (context) => {
  const python = need(context, "python-3.11");
  const tape = { version: 1, addresses: { "api.test": ["192.0.2.7"] }, interactions: [] };
  const { wrap } = await stage(echoPath, { files: { "tape.json": tape } });
  const program = `
import socket
print(socket.getaddrinfo("api.test", 443)[0][4], socket.gethostbyname("api.test"))
socket.gethostbyname("other.test")`;
  const { status, stdout, stderr } = await wrap("replay", [python, "-c", program]);
  expect({ status, stdout }, stderr).toEqual({ status: 1, stdout: "('192.0.2.7', 443) 192.0.2.7\n" });
  expect(stderr).toMatch(/other\.test[\s\S]*a name that the recording does not have/);
});

test("Python and Node children of each other are captured, even with an environment of their own", async (context) => {
  const python = need(context, "python-3.14");
  const files = {
    "outer.cjs": `
      const env = { PYTHONPATH: "mine" };
      process.stdout.write(require("child_process").execFileSync(${JSON.stringify(python)}, ["middle.py"], { env }));`,
    "mine/helper.py": "",
    "middle.py": `
import helper, http.client, subprocess
connection = http.client.HTTPSConnection("api.test"); connection.request("GET", "/python")
print(connection.getresponse().read().decode(), flush=True)
subprocess.run([${JSON.stringify(process.execPath)}, "inner.mjs"], env={"NODE_OPTIONS": "--title=mine"}, check=True)`,
    "inner.mjs": `console.log(await (await fetch("https://api.test/node")).text(), process.title)`,
  };
  const { api, folder, wrap } = await stage(echoPath, { files });
  const env = { NODE_EXTRA_CA_CERTS: join(folder, "ca.pem") };
  const stdout = '{"path":"/python"}\n{"path":"/node"} mine\n';
  expect(await wrap("record", [process.execPath, "outer.cjs"], { env })).toMatchObject({ ...passed, stdout });
  expect(await wrap("replay", [process.execPath, "outer.cjs"])).toMatchObject({ ...passed, stdout });
  expect(api.hits).toHaveLength(2);
});

test("a command line that sets its own PYTHONPATH keeps the hook", async (context) => {
  const python = need(context, "python-3.14");
  const program = `import sys, os; print("_offtape" in sys.modules, [os.path.basename(entry) for entry in sys.path[1:2]])`;
  const { wrap } = await stage(echoPath, { files: { "show.py": program } });
  const script = `A=1 PYTHONPATH=~/mine NODE_OPTIONS= ${python} show.py; PYTHONPATH= ${python} show.py; echo 'PYTHONPATH=x'`;
  expect((await wrap("record", ["sh", "-c", script])).stdout).toBe(
    "True ['mine']\nTrue ['python314.zip']\nPYTHONPATH=x\n",
  );
  expect((await wrap("record", ["env", "PYTHONPATH=src", python, "show.py"])).stdout).toBe("True ['src']\n");
});

test("a recording made through pytest replays the same request from Node", async (context) => {
  const python = need(context, "python-3.11");
  const files = {
    "test_orders.py": `
import requests
def test_order():
    assert requests.post("https://api.test/orders?b=2&a=1", json={"item": "tea", "count": 2}).json() == {"id": 7}`,
    "order.mjs": `
      const init = { method: "POST", headers: { "content-type": "application/json" }, body: '{"count":2,"item":"tea"}' };
      console.log(await (await fetch("https://api.test/orders?a=1&b=2", init)).text());`,
  };
  const { api, wrap } = await stage(() => ({ id: 7 }), { files });
  const env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" };
  expect(await wrap("record", [python, "-m", "pytest", "-q"], { env })).toMatchObject(passed);
  expect(await wrap("replay", [process.execPath, "order.mjs"])).toMatchObject({ ...passed, stdout: '{"id":7}\n' });
  expect(api.hits).toHaveLength(1);
});

test("a server on the Python MCP SDK passes a suite, recorded and replayed", async (context) => {
  const python = need(context, "python-3.14");
  const operation = { type: "callTool", tool: "get_weather", input: { city: "Seoul" } };
  const schema = { type: "object", required: ["tempC"], properties: { tempC: { const: 21 } } };
  const cases = [{ id: "seoul", name: "Seoul", operation, assertions: [{ type: "bodyMatchesSchema", schema }] }];
  const files = { "suite.json": { schemaVersion: 1, id: "weather", name: "Weather", defaultTimeoutMs: 30000, cases } };
  const { api, standIn, options } = await stage(() => ({ tempC: 21 }), { files });
  const suite = (...flags) =>
    offtape(["test", "suite.json", ...flags, "--", python, fixture("weather_server.py")], options());
  expect(await suite("--record-session", "s.db", ...standIn)).toMatchObject(passed);
  expect(await suite("--session", "s.db", ...standIn)).toMatchObject(passed);
  expect(api.hits.map(({ url }) => url)).toEqual(["/weather?city=Seoul"]);
});
