import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/server/validators/ajv";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { casesFor } from "../../src/mcp/generate/cases.ts";
import { blocksIn } from "../support/docs.ts";
import { cli, offtape, run, scratch, start } from "../support/run.ts";

const sdkServer = (major) => ["--", process.execPath, join(import.meta.dirname, "fixtures/generate-server.mjs"), major];
const mockServer = ["--", process.execPath, cli, "mock", "mock.json"];
const object = (properties, more) => ({ type: "object", properties, required: Object.keys(properties), ...more });
const read = (folder, name) => readFileSync(join(folder, name), "utf8");

const MOCK = {
  tools: [{ name: "get_weather", inputSchema: object({ city: { type: "string", examples: ["Seoul"] } }) }],
  responses: [{ tool: "get_weather", result: { tempC: 21 } }],
};

describe("offtape generate", () => {
  test.each(["1", "2"])("calls no tool, and its suite passes against a server on SDK %s.x", async (major) => {
    const cwd = scratch();

    const generated = await offtape(["generate", "--out", "suites/travel.json", ...sdkServer(major)], { cwd });

    expect(generated).toMatchObject({ status: 0, stderr: "" });
    expect(generated.stdout).toBe(
      [
        "Wrote suites/travel.json: 8 cases for 4 tools.",
        "  ping has no rejected call: its schema has no field to get wrong.",
        "Read it before you run it. It calls tools that are not marked read-only: book.\n",
      ].join("\n"),
    );
    expect(existsSync(join(cwd, "calls.log"))).toBe(false);

    const tested = await offtape(["test", "suites/travel.json", ...sdkServer(major)], { cwd });
    expect(tested.status, tested.stdout).toBe(0);
    expect(read(cwd, "calls.log"), "only the valid calls got through").toBe("book\ndraw\nping\nsearch\n");
  });

  test("writes the same suite over stdio and HTTP, as JSON and YAML, and it passes against the mock", async () => {
    const cwd = scratch({ "mock.json": MOCK });
    const { child, output } = start(process.execPath, [cli, "mock", "mock.json", "--port", "0"], { cwd });
    onTestFinished(() => child.kill());
    await once(child.stderr, "data");
    const url = ["--url", /http:\S+/.exec(output.stderr)[0]];

    await Promise.all([
      offtape(["generate", "--out", "suite.json", ...mockServer], { cwd }),
      offtape(["generate", "--out", "suite.yaml", ...url], { cwd }),
    ]);

    const suite = JSON.parse(read(cwd, "suite.json"));
    expect(suite.cases.map(({ id, operation }) => [id, operation.input])).toEqual([
      ["tools", undefined],
      ["get_weather-valid", { city: "Seoul" }],
      ["get_weather-rejected", {}],
    ]);
    expect(read(cwd, "suite.yaml")).toMatch(/^schemaVersion: 1\n/);
    expect(parse(read(cwd, "suite.yaml"))).toEqual(suite);
    expect(await offtape(["test", "suite.yaml", ...url], { cwd })).toMatchObject({ status: 0 });
  });

  test("does what the manual shows", async () => {
    const [definition, commands, suite] = blocksIn("docs/mock-and-generate.md").map(({ text }) => text);
    const cwd = scratch({ "weather.mock.yaml": definition });

    for (const line of commands.trim().split("\n")) {
      const [, ...args] = line.split(" ").flatMap((word) => (word === "offtape" ? [process.execPath, cli] : word));
      expect(await run(process.execPath, args, { cwd })).toMatchObject({ status: 0 });
    }

    expect(read(cwd, "weather.suite.yaml")).toBe(suite);
  });

  test("leaves out an example that is a secret", async () => {
    const key = `k${Date.now()}x9Qz7`;
    const tools = [{ name: "sign_in", inputSchema: object({ as: { type: "string", examples: [key] } }) }];
    const cwd = scratch({ "mock.json": { tools } });

    await offtape(["generate", "--out", "suite.json", ...mockServer], { cwd, env: { SERVICE_API_KEY: key } });

    expect(read(cwd, "suite.json")).toContain("sign_in-valid");
    expect(read(cwd, "suite.json")).not.toContain(key);
  });

  test("overwrites nothing, and writes nothing when it fails", async () => {
    const cwd = scratch({ "mine.json": "my work", "mock.json": { tools: [] } });
    const crashing = ["--", process.execPath, "-e", "console.error('no database'); process.exit(3)"];

    const results = await Promise.all([
      offtape(["generate", "--out", "mine.json", ...mockServer], { cwd }),
      offtape(["generate", "--out", "new.txt", ...mockServer], { cwd }),
      offtape(["generate", "--out", "new.json"], { cwd }),
      offtape(["generate", "--out", "new.json", ...mockServer], { cwd }),
      offtape(["generate", "--out", "new.json", ...crashing], { cwd }),
    ]);

    expect(results.map(({ status, stderr }) => [status, stderr])).toEqual([
      [2, expect.stringContaining("mine.json exists")],
      [2, expect.stringContaining(".json, .yaml or .yml")],
      [2, expect.stringContaining("name the server")],
      [1, expect.stringContaining("the server has no tools")],
      [1, expect.stringMatching(/exited with status 3.*no database/s)],
    ]);
    expect(read(cwd, "mine.json")).toBe("my work");
    expect(existsSync(join(cwd, "new.json"))).toBe(false);
  });
});

describe("generated inputs", () => {
  const generate = (inputSchema, more) => casesFor([{ name: "t", inputSchema, ...more }], (text) => text);
  const inputsFor = (schema) => generate(schema).cases.flatMap(({ operation }) => operation.input ?? []);
  const $defs = { id: { type: "integer", minimum: 100 }, node: object({ id: { $ref: "#/$defs/id" } }) };

  test.each([
    [{ type: "string" }, "example"],
    [{ type: "string", minLength: 9 }, "examplexx"],
    [{ type: "string", maxLength: 2 }, "ex"],
    [{ type: "string", format: "uri" }, "https://example.test/"],
    [{ type: "string", format: "date-time" }, "2026-01-15T12:00:00Z"],
    [{ type: "string", pattern: "^[a-f]{4}-\\d{2}$" }, expect.any(String)],
    [{ type: "string", default: "from the server's .env" }, "example"],
    [{ type: "integer", default: 25, examples: ["many"] }, 25],
    [{ type: "string", examples: ["{{saved.id}}"] }, expect.any(String)],
    [{ type: "integer", minimum: -9007199254740991, maximum: 9007199254740991 }, 1],
    [{ type: "integer", exclusiveMinimum: 10 }, 11],
    [{ type: "integer", minimum: 7, multipleOf: 5 }, 10],
    [{ type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 }, 0.5],
    [{ type: ["null", "boolean"] }, false],
    [{ enum: ["metric", "imperial"] }, "metric"],
    [{ const: "v2" }, "v2"],
    [{ anyOf: [{ type: "null" }, { type: "string" }] }, "example"],
    [{ oneOf: [{ type: "integer" }, { type: "number" }] }, expect.any(Number)],
    [{ allOf: [object({ a: { type: "string" } }), object({ b: { type: "integer" } })] }, { a: "example", b: 1 }],
    [{ type: "array", items: { type: "string" }, maxItems: 2 ** 31 }, ["example"]],
    [{ type: "string", not: { const: "example" }, maxLength: 2 ** 31 }, expect.stringMatching(/^.{0,99}$/)],
    [{ type: "array", items: { type: "string" }, minItems: 3, uniqueItems: true }, expect.any(Array)],
    [{ type: "array", prefixItems: [{ type: "integer" }, { type: "string" }], minItems: 2 }, [1, "example"]],
    [{ $ref: "#/$defs/node" }, { id: 100 }],
    [{ type: "array", items: { $ref: "#" } }, expect.any(Array)],
  ])("for %j, another validator accepts one and rejects the other", (field, value) => {
    const schema = object({ field }, { $defs });
    const [valid, rejected] = inputsFor(schema);
    const check = new AjvJsonSchemaValidator().getValidator(schema);
    expect(valid).toEqual({ field: value });
    expect([check(valid).valid, check(rejected).valid]).toEqual([true, false]);
    expect(inputsFor(schema)).toEqual([valid, rejected]);
  });

  test("fill in only what is required, and mistype an optional field when nothing is", () => {
    expect(inputsFor(object({ limit: { type: "integer" } }, { required: [] }))).toEqual([
      {},
      { limit: { unexpected: true } },
    ]);
  });

  test.each([
    { type: "string", minLength: 5, maxLength: 2 },
    { type: "array", minItems: 5000, items: { type: "array", minItems: 5000 } },
    { type: "string", pattern: "^a{1000000000}$" },
    { type: "string", pattern: "(" },
    { $ref: "https://schemas.test/elsewhere.json" },
    { $ref: "#" },
  ])("cannot be made for %j, and the tool is named", (field) => {
    const { cases, gaps } = generate(object({ field }));
    expect(cases.map(({ id }) => id)).toEqual(["tools", "t-rejected"]);
    expect(gaps).toEqual([expect.stringMatching(/^t needs a hand-written input\. \S/)]);
  });

  test("are not made for a tool that runs only as a task", () => {
    const { cases, gaps } = generate(object({}), { execution: { taskSupport: "required" } });
    expect([cases.length, gaps]).toEqual([1, ["t has no cases: it runs only as a task."]]);
  });
});
