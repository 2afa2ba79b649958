import { execFileSync, spawn } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { createJsonSessionStore, startExternalCoordinator, withCassette } from "offtape";
import { expect, test } from "vitest";
import { createAuthority } from "../../src/capture/proxy/certificates.ts";
import { userProxy } from "../../src/capture/proxy/user-proxy.ts";
import { origin } from "../support/origin.ts";
import { cli, root, run, scratch, start } from "../support/run.ts";
import { corporateProxy, need, quiet, stage } from "./runtimes.ts";

const echoPath = ({ url }) => ({ path: url });
const interactionsIn = (folder) => JSON.parse(readFileSync(join(folder, "tape.json"), "utf8")).interactions;

test("the authority signs for names and for both kinds of address", () => {
  const authority = createAuthority();
  const root = new X509Certificate(authority.certificate);
  expect(root.ca).toBe(true);
  for (const host of [
    "api.test",
    `${"a".repeat(63)}.${"b".repeat(63)}.test`,
    "192.0.2.1",
    "::1",
    "2001:db8::ff:1.2.3.4",
  ]) {
    const leaf = new X509Certificate(authority.issue(host).cert);
    expect(leaf.checkIssued(root) && leaf.verify(root.publicKey) && !leaf.ca).toBe(true);
    expect(host.endsWith(".test") ? leaf.checkHost(host) : leaf.checkIP(host)).toBe(host);
  }
});

test("only wrapped processes are served, and no key is ever on disk", async (context) => {
  const curl = need(context, "curl");
  const api = await origin(echoPath);
  const store = createJsonSessionStore({ path: join(scratch(), "tape.json") });
  const coordinator = await startExternalCoordinator({ mode: "record", store });
  const { https_proxy: url, SSL_CERT_FILE: bundle } = coordinator.childEnvironment;
  const { host, hostname } = new URL(url);
  const status = async (...args) =>
    (await run(curl, ["-s", "-o", "/dev/null", "-w", "%{http_connect} %{http_code}", ...args], { env: quiet })).stdout;

  expect(hostname).toBe("127.0.0.1");
  expect(await status("-x", host, api.url)).toBe("000 407");
  expect(await status("-x", `offtape:guess@${host}`, "-p", api.url)).toBe("407 000");
  expect(await status("-H", `Host: 127.0.0.1:${api.port}`, `http://${host}`)).toBe("000 407");
  expect(api.connections()).toBe(0);
  expect(await status("-x", url, api.url)).toBe("000 200");
  expect(api.hits[0].headers).not.toHaveProperty("proxy-authorization");

  const folder = dirname(bundle);
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  expect(
    readdirSync(folder).filter((name) => readFileSync(join(folder, name), "utf8").includes("PRIVATE KEY")),
  ).toEqual([]);
  await coordinator.finish("completed");
  store.close();
  expect(existsSync(folder)).toBe(false);
});

test("HTTP/2 is recorded, and an allowed host keeps its real TLS and the user's bundle", async (context) => {
  const curl = need(context, "curl");
  const { api, folder, standIn, wrap } = await stage(echoPath);
  const command = [curl, "-sS", "-w", " %{http_version} %{certs}", "https://api.test/taped", `${api.url}/allowed`];
  const flags = [...standIn, "--allow-host", `localhost:${api.port}`];
  for (const mode of ["record", "replay"]) {
    const { status, stdout } = await wrap(mode, command, { flags });
    expect(stdout).toMatch(
      /^{"path":"\/taped"} 2 .*\nIssuer:CN ?= ?offtape \w{16}\n[\s\S]*{"path":"\/allowed"} 2 .*\nIssuer:CN ?= ?offtape test CA/,
    );
    expect(status).toBe(0);
  }
  expect(api.hits.map(({ url }) => url)).toEqual(["/taped", "/allowed", "/allowed"]);
  expect(interactionsIn(folder)).toHaveLength(1);
});

test("network errors reach the client as errors, and an untrusted origin is one", async (context) => {
  const curl = need(context, "curl");
  const { api, folder, standIn, wrap } = await stage(echoPath);
  const cut = await origin((_hit, response) => void response.write("half", () => response.destroy()));
  const closed = await origin(echoPath);
  await once(closed.server.close(), "close");
  const flags = [...standIn, "--upstream", `https://cut.test=${cut.url}`];
  const calls = `https://api.test/ ${closed.url} https://cut.test/`;
  const script = `for v in 1.1 2; do ${curl} -s --http$v -w ' %{http_code} %{exitcode}\\n' ${calls}; done; true`;
  const recorded = await wrap("record", ["sh", "-c", script], { flags, env: { SSL_CERT_FILE: undefined } });
  expect(recorded.stdout).toMatch(/^( 000 [1-9]\d*\n 000 [1-9]\d*\nhalf 200 [1-9]\d*\n){2}$/);
  expect(await wrap("replay", ["sh", "-c", script], { flags })).toMatchObject({ status: 0, stdout: recorded.stdout });
  expect(api.hits).toEqual([]);
  expect(JSON.stringify(interactionsIn(folder))).toMatch(/UNABLE_TO_VERIFY|SELF_SIGNED/);
});

test("a stream is passed on while it is still open", async (context) => {
  const curl = need(context, "curl");
  const streams = [];
  const { standIn, options } = await stage((_hit, response) => {
    streams.push(response.writeHead(200, { "content-type": "text/event-stream" }));
    response.write("data: one\n\n");
  });
  const args = [cli, "record", "tape.json", ...standIn, "--", curl, "-sN", "https://api.test/events"];
  const { child, result } = start(process.execPath, args, options());
  await once(child.stdout, "data");
  streams[0].end("data: two\n\n");
  expect(await result).toMatchObject({ status: 0, stdout: "data: one\n\ndata: two\n\n" });
});

test("a client that trusts only its own authority fails the run, even if it hides the error", async (context) => {
  const curl = need(context, "curl");
  const { api, wrap } = await stage(echoPath);
  const { status, stderr } = await wrap("record", ["sh", "-c", `${curl} -s --cacert ca.pem https://api.test/; true`]);
  expect(stderr).toContain("does not trust offtape's certificate authority");
  expect({ status, hits: api.hits }).toEqual({ status: 1, hits: [] });
});

test("the user's own proxy carries the real call, and the true origin is stored", async (context) => {
  const curl = need(context, "curl");
  const { api, folder, wrap } = await stage(echoPath);
  const proxy = await corporateProxy(api.port);
  const command = [curl, "-sS", "https://api.test/a"];
  const env = { HTTPS_PROXY: proxy.url.replace("//", "//me:pass@") };
  expect(await wrap("record", command, { flags: [], env })).toMatchObject({ status: 0, stdout: '{"path":"/a"}' });
  expect(await wrap("replay", command, { flags: [], env })).toMatchObject({ status: 0, stdout: '{"path":"/a"}' });
  expect(proxy.tunnels).toEqual([["api.test:443", `Basic ${btoa("me:pass")}`]]);
  expect(interactionsIn(folder)[0].request.url).toMatch(/^https:\/\/api\.test\//);
});

test.for([
  ["corp.test", "api.corp.test", false],
  [".corp.test, other.test", "corp.test", false],
  ["corp.test", "notcorp.test", true],
  ["corp.test:443", "corp.test", false],
  ["corp.test:8443", "corp.test", true],
  ["192.0.2.0/24", "192.0.2.9", false],
  ["192.0.2.0/24", "198.51.100.9", true],
  ["*", "corp.test", false],
  ["", "localhost", false],
])("with NO_PROXY=%s, whether %s goes through the user's proxy is %s", ([NO_PROXY, host, isUsed]) => {
  const proxy = userProxy({ host, port: 443, secure: true }, { NO_PROXY, https_proxy: "http://proxy.test:3128" });
  expect(proxy).toBe(isUsed ? "http://proxy.test:3128" : undefined);
});

test.runIf(process.platform === "linux")(
  "a server that the program starts in any language is its own",
  async (context) => {
    const [curl, python] = [need(context, "curl"), need(context, "python-3.14")];
    const { folder, wrap } = await stage(echoPath, { files: { "page.txt": "mine\n" } });
    // With -I, Python runs no start-up hook, and so stands for any runtime.
    const script = `
    mkfifo ready; ${python} -I -u -m http.server -b 127.0.0.1 0 >ready 2>/dev/null & read -r _ _ _ _ _ port _ <ready; rm ready
    ${curl} -s http://127.0.0.1:$port/page.txt https://api.test/; kill $!`;
    for (const mode of ["record", "replay"]) {
      expect(await wrap(mode, ["sh", "-c", script])).toMatchObject({ status: 0, stdout: 'mine\n{"path":"/"}' });
    }
    expect(interactionsIn(folder)).toHaveLength(1);
  },
);

test("a Node client that follows the proxy variables keeps its own authority, for an allowed host too", async () => {
  const program = `
    const httpsAgent = new https.Agent({ ca: fs.readFileSync("ca.pem") });
    for (const url of process.argv.slice(1)) console.log((await require("axios").get(url, { httpsAgent })).data.path);`;
  const { api, folder, standIn, wrap } = await stage(echoPath);
  const command = [
    process.execPath,
    "-e",
    `(async () => {${program}})()`,
    "https://api.test/taped",
    `${api.url}/allowed`,
  ];
  const flags = [...standIn, "--allow-host", `localhost:${api.port}`];
  const env = { NODE_PATH: join(root, "node_modules"), SSL_CERT_FILE: undefined };
  expect(await wrap("record", command, { flags, env })).toMatchObject({ status: 0, stdout: "/taped\n/allowed\n" });
  expect(interactionsIn(folder)).toHaveLength(1);
});

test.runIf(process.platform === "linux")(
  "a cassette covers children in any language, and knows their servers",
  async (context) => {
    const [curl, python] = [need(context, "curl"), need(context, "python-3.14")];
    const interactions = [
      { request: { method: "GET", url: "https://api.test/a" }, response: { status: 200, text: "taped" } },
    ];
    const folder = scratch({ "tape.json": { version: 1, interactions }, "page.txt": "mine" });
    await withCassette(join(folder, "tape.json"), async () => {
      expect(execFileSync(curl, ["-s", "https://api.test/a"], { env: {}, encoding: "utf8" })).toBe("taped");
      const server = spawn(python, ["-I", "-u", "-m", "http.server", "-b", "127.0.0.1", "0"], { cwd: folder });
      context.onTestFinished(() => void server.kill());
      const [port] = /(?<=port )\d+/.exec(await once(server.stdout, "data"));
      expect(await (await fetch(`http://127.0.0.1:${port}/page.txt`)).text()).toBe("mine");
    });
  },
);
