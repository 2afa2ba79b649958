import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { readDefinition } from "../../src/mcp/mock/definition.ts";
import { listen } from "../support/origin.ts";
import { cli, offtape, scratch, start } from "../support/run.ts";

const CITY = { type: "object", required: ["city"], properties: { city: { type: "string" } } };

const DEFINITION = {
  name: "weather",
  tools: [
    { name: "get_weather", description: "The weather", inputSchema: CITY, annotations: { readOnlyHint: true } },
    { name: "get_alerts", inputSchema: CITY, outputSchema: { type: "object", required: ["count"] } },
    { name: "ping", inputSchema: { type: "object" } },
  ],
  responses: [
    { tool: "get_weather", result: "unknown city", isError: true },
    { tool: "get_weather", args: { city: "서울", at: { day: 1, hour: 2 } }, result: { tempC: 21 } },
    { tool: "get_weather", args: { city: 7 }, result: "a postcode" },
    { tool: "get_alerts", args: { city: "Oslo" }, result: { count: 0 } },
    { tool: "ping", args: {}, result: null },
  ],
};

const text = (value) => ({ content: [{ type: "text", text: value }] });
const failure = (pattern) => ({ ...text(expect.stringMatching(pattern)), isError: true });

async function expectMockToAnswer(client) {
  onTestFinished(() => client.close());
  const call = async (name, input) => {
    const { content, isError, structuredContent } = await client.callTool({ name, arguments: input });
    return { content, isError, structuredContent };
  };
  expect(client.getServerVersion().name).toBe("weather");
  expect((await client.listTools()).tools).toEqual(DEFINITION.tools);

  expect(await call("get_weather", { at: { hour: 2, day: 1 }, city: "서울" })).toEqual(text('{"tempC":21}'));
  expect(await call("get_weather", { city: 7 }), "equal args come before the schema").toEqual(text("a postcode"));
  expect(await call("get_weather", { city: 8 })).toEqual(failure(/^Invalid input.*\n {2}input\.city: .*"string"/));
  expect(await call("get_weather", { city: "서울" }), "part of the args is no match").toEqual(
    failure(/^unknown city$/),
  );
  expect(await call("get_alerts", { city: "Oslo" })).toEqual({
    ...text('{"count":0}'),
    structuredContent: { count: 0 },
  });
  expect(await call("get_alerts", { city: "Rome" })).toEqual(failure(/no response.*Rome.*\n {2}\{"city":"Oslo"\}$/));
  expect(await call("ping", undefined)).toEqual(text("null"));
  await expect(call("get_wether", {})).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining('Did you mean "get_weather"?'),
  });
}

async function serveOverHttp() {
  const cwd = scratch({ "mock.json": DEFINITION });
  const { child, output } = start(process.execPath, [cli, "mock", "mock.json", "--port", "0"], { cwd });
  onTestFinished(() => child.kill());
  await once(child.stderr, "data");
  return new URL(/http:\S+/.exec(output.stderr)[0]);
}

const info = { name: "test", version: "1" };
const CLIENTS = {
  "SDK 1.x": () => new OldClient(info),
  "2024-11-05": () => new Client(info, { supportedProtocolVersions: ["2024-11-05"] }),
  "2026-07-28": () => new Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
};

describe("offtape mock", () => {
  test.each([
    ["SDK 1.x", "mock.json", JSON.stringify(DEFINITION)],
    ["2024-11-05", "mock.json", `\ufeff${JSON.stringify(DEFINITION, null, 2).replaceAll("\n", "\r\n")}`],
    ["2026-07-28", "mock.yaml", stringify(DEFINITION)],
  ])("answers a client of %s over stdio, from %s", async (kind, name, content) => {
    const cwd = scratch({ [name]: content });
    const client = CLIENTS[kind]();
    await client.connect(new StdioClientTransport({ command: process.execPath, args: [cli, "mock", name], cwd }));
    await expectMockToAnswer(client);
  });

  test("answers clients of every revision over Streamable HTTP", async () => {
    const url = await serveOverHttp();
    expect(url.hostname).toBe("127.0.0.1");
    for (const create of Object.values(CLIENTS)) {
      const client = create();
      await client.connect(new StreamableHTTPClientTransport(url));
      await expectMockToAnswer(client);
    }
  });

  test("refuses other hosts, other origins and other paths", async () => {
    const url = await serveOverHttp();
    const statusOf = async (options) =>
      (await once(request(url, { method: "POST", ...options }).end(), "response"))[0].resume().statusCode;
    expect(await statusOf({ headers: { host: "rebound.test" } })).toBe(403);
    expect(await statusOf({ headers: { origin: "https://page.test" } })).toBe(403);
    expect(await statusOf({ path: "/" })).toBe(404);
  });

  test("answers what was piped in, and exits when stdin ends", async () => {
    const input = [
      { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: info } },
      { method: "notifications/initialized" },
      { id: 2, method: "tools/call", params: { name: "ping" } },
    ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const cwd = scratch({ "mock.json": DEFINITION });

    const { status, stdout, stderr } = await offtape(["mock", "mock.json"], { cwd, input: input.join("") });

    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(JSON.parse(stdout.split("\n")[1])).toMatchObject({ id: 2, result: text("null") });
  });

  test("exits 2 on a missing file, a bad port and a port in use", async () => {
    const cwd = scratch({ "mock.json": DEFINITION });
    const { port } = await listen(createServer());
    const results = await Promise.all(
      [["absent.json"], ["mock.json", "--port", "http"], ["mock.json", "--port", `${port}`]].map((args) =>
        offtape(["mock", ...args], { cwd }),
      ),
    );
    expect(results).toMatchObject([
      { status: 2, stdout: "", stderr: "offtape: absent.json: no such mock definition file. Check the path.\n" },
      { status: 2, stderr: expect.stringContaining("from 0 to 65535") },
      { status: 2, stderr: `offtape: cannot listen on port ${port}: it is in use. Use --port 0 for a free one.\n` },
    ]);
  });
});

describe("a definition", () => {
  const read = (definition) => readDefinition(join(scratch({ "mock.json": definition }), "mock.json"));
  const tools = [{ name: "get_weather" }];
  const withResponses = (...responses) => ({ tools, responses: responses.map((r) => ({ tool: "get_weather", ...r })) });
  const withSchema = (schema) => ({ tools: [{ name: "a", inputSchema: { type: "object", ...schema } }] });
  const withField = (city) => withSchema({ properties: { city } });

  test.each([
    [
      withResponses({ tool: "get_wether", result: 1 }),
      'responses[0].tool: no tool is named "get_wether". Did you mean',
    ],
    [withResponses({ result: 1, iserror: true }), 'responses[0].iserror: unknown key. Did you mean "isError"?'],
    [withResponses({}), "responses[0].result: is missing"],
    [withResponses({ args: [], result: 1 }), "responses[0].args: expected an object"],
    [withResponses({ result: { id: 2 ** 60 } }), "responses[0].result: holds an integer too long"],
    [withResponses({ result: 1 }, { result: 2 }), "responses[1]: responses[0] has the same tool and args"],
    [{ tools, response: [] }, 'response: unknown key. Did you mean "responses"?'],
    [{ tools: [...tools, ...tools] }, 'tools[1].name: an earlier tool is also "get_weather"'],
    [withSchema({ type: "string" }), 'tools[0].inputSchema: needs "type": "object"'],
    [withSchema({ requried: ["city"] }), 'inputSchema.requried: unknown keyword. Did you mean "required"?'],
    [withField({ type: "strng" }), 'properties.city.type: unknown type. Did you mean "string"?'],
    [withField({ pattern: "(" }), "properties.city.pattern: Invalid regular expression"],
    [withField({ $ref: "#/$defs/city" }), 'inputSchema: "$ref": "#/$defs/city" leads nowhere'],
  ])("with mistake %# is refused with its place", (definition, message) => {
    expect(() => read(definition)).toThrow(/mock\.json is not valid/);
    expect(() => read(definition)).toThrow(message);
  });

  test("takes the schemas that other tools write", () => {
    const pet = { oneOf: [{ $ref: "#/$defs/Cat" }], discriminator: { propertyName: "kind" }, nullable: false };
    expect(read(withSchema({ properties: { pet }, $defs: { Cat: { type: "object" } } })).tools.size).toBe(1);
  });
});
