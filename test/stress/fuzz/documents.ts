// The files that people write: configs, suites and mock definitions.
import { writeFileSync } from "node:fs";
import { answer } from "../../../src/mcp/mock/answer.ts";
import { readDefinition } from "../../../src/mcp/mock/definition.ts";
import { readSuite } from "../../../src/mcp/suite/suite.ts";
import { resolveSettings } from "../../../src/options/resolve.ts";
import { SECRET } from "../random.ts";
import { damagedFile, damagedValue } from "./damage.ts";
import { verdictOn } from "./verdict.ts";

const CONFIG = {
  ignore: ["query.ts", "body.items.*.at", "path.2"],
  ignorePattern: String.raw`\d{4}-\d\d`,
  matchHeader: ["X-Tenant"],
  redact: ["pin"],
  redactEnv: "SHOP_PIN",
  showPaths: "*.example.test",
  allowHost: ["db.example.test:5432", "[::1]:80"],
  upstream: [`https://api.example.test=http://me:${SECRET}@stand-in.test`],
  allowUnused: true,
  timing: "recorded",
  fault: ["status=429,retry-after=1,first=2", "latency=5..9,rate=0.1"],
  seed: 7,
  maxAge: "90d",
};

const SCHEMA = {
  type: "object",
  required: ["city"],
  properties: { city: { type: "string", pattern: "^[A-Z]" }, days: { $ref: "#/$defs/days" } },
  $defs: { days: { anyOf: [{ type: "integer", minimum: 1 }, { enum: ["all"] }] } },
};

const SUITE = {
  schemaVersion: 1,
  cases: [
    { id: "list", operation: { type: "listResources" }, save: { first: "0.uri" } },
    {
      id: "read",
      name: "Reads the first",
      operation: { type: "readResource", uri: "{{saved.first}}" },
      assertions: [
        { type: "contains", expected: { cities: ["Oslo", 1] } },
        { type: "snapshot", ignore: ["at"] },
      ],
    },
    { id: "complete", operation: { type: "complete", ref: { prompt: "plan" }, argument: "city", value: "O" } },
    {
      id: "forecast",
      timeoutMs: 500,
      ignore: ["items.*.at"],
      operation: { type: "callTool", tool: "forecast", input: { key: SECRET } },
      assertions: [
        { type: "bodyMatchesSchema", schema: SCHEMA },
        { type: "matches", pattern: "^a+$", path: 'headers["x.y"]' },
        { type: "httpCalls", url: "api.test/*?q=1", count: { min: 1 } },
      ],
    },
  ],
};

const ARGS = { city: "Oslo", days: 2 };
const MOCK = {
  tools: [{ name: "forecast", inputSchema: SCHEMA, outputSchema: { type: "object" } }],
  responses: [
    { tool: "forecast", args: ARGS, result: { token: SECRET } },
    { tool: "forecast", result: "unknown city", isError: true },
  ],
};

function fuzzer(document, extensions, read) {
  return (random) => {
    const path = `input.${random.pick(extensions)}`;
    writeFileSync(path, damagedFile(document, random, path.endsWith("yaml")));
    return verdictOn(path, () => read(path, random));
  };
}

export const configs = fuzzer(CONFIG, ["json"], (config) => resolveSettings({ config }));
export const suites = fuzzer(SUITE, ["json", "yaml"], readSuite);
export const mocks = fuzzer(MOCK, ["json", "yaml"], (path, random) => {
  for (const tool of readDefinition(path).tools.values()) answer(tool, { ...ARGS, days: damagedValue(ARGS, random) });
});
