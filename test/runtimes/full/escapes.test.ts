import { expect, test } from "vitest";
import { origin } from "../../support/origin.ts";
import { fixture, need, needNamespaces, stage } from "../runtimes.ts";

const files = { "tape.json": { version: 1, interactions: [] } };
const nodeHttp = (url) => `import { get } from "node:http"; get("${url}", (answer) => answer.resume())`;
const webSocket = (url) => `new WebSocket("${url.replace("http", "ws")}").onerror = () => process.exit()`;
const httpClient = (url) => `import http.client; http.client.HTTPConnection("${url.slice(7)}").request("GET", "/")`;

// If a row's first check fails, that client has learned to use the proxy: correct docs/languages.md.
test.for([
  ["go", "net/http to loopback", (url) => ["run", fixture("driver.go"), url]],
  ["deno", "node:http", (url) => ["eval", nodeHttp(url)]],
  ["bun", "WebSocket", (url) => ["-e", webSocket(url)]],
  ["curl", "--noproxy", (url) => ["--noproxy", "*", url]],
  ["python-3.14", "-I", (url) => ["-I", "-c", httpClient(url)]],
])("%s %s goes around the proxy, and only --isolate stops it", async ([runtime, , argsFor], context) => {
  needNamespaces(context);
  const { wrap } = await stage(() => ({}), { files });
  const outside = await origin(() => ({}));
  const command = [need(context, runtime), ...argsFor(outside.url)];

  await wrap("replay", command, { flags: [] });
  const connections = outside.connections();
  expect(connections).toBeGreaterThan(0);
  expect((await wrap("replay", command, { flags: ["--isolate"] })).stderr).toContain("offtape: replay of 0");
  expect(outside.connections()).toBe(connections);
});

test("deno's WebSocket does not", async (context) => {
  const { wrap } = await stage(() => ({}), { files });
  const outside = await origin(() => ({}));
  const { status, stderr } = await wrap("replay", [need(context, "deno"), "eval", webSocket(outside.url)]);
  expect(stderr).toContain("miss: GET ws://");
  expect({ status, connections: outside.connections() }).toEqual({ status: 1, connections: 0 });
});
