import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readDocument } from "../../src/input/document.ts";
import { schemaChecker } from "../../src/mcp/json-schema.ts";
import { formatPath, parsePath } from "../../src/mcp/suite/paths.ts";
import { selectCases } from "../../src/mcp/suite/selection.ts";
import { readSuite } from "../../src/mcp/suite/suite.ts";
import { root, scratch } from "../support/run.ts";
import { call, fixture, project, server } from "./runner.ts";

const read = (content, name = "suite.json") => readSuite(join(scratch({ [name]: content }), name));
const asserting = (assertion) => ({ cases: [call("a", "echo", {}, [assertion])] });
const schema = (given) => asserting({ type: "bodyMatchesSchema", schema: given });

test.each([
  [{ cases: [] }, "cases: needs at least one case"],
  [{ schemaVersion: 2, cases: [call("a", "echo")] }, "schemaVersion: this offtape reads version 1, not 2"],
  [{ cases: [{ ...call("a", "echo"), timeout: 5 }] }, 'cases[0].timeout: unknown key. Did you mean "timeoutMs"?'],
  [{ cases: [{ ...call("a", "echo"), timeoutMs: 2 ** 31 }] }, "cases[0].timeoutMs: expected a whole number"],
  [{ cases: [{ id: "a", operation: { type: "calltool" } }] }, 'Did you mean "callTool"?'],
  [{ cases: [{ id: "a", operation: { type: "callTool" } }] }, "cases[0].operation.tool: is missing"],
  [{ cases: [call("a", "echo", [])] }, "cases[0].operation.input: expected an object"],
  [{ cases: [call("a", "echo", { id: 2 ** 60 })] }, "too long to read exactly"],
  [{ cases: [call("a", "echo"), call("a", "echo")] }, 'cases[1].id: an earlier case is also "a"'],
  [{ cases: [call("a", "echo", { id: "{{saved.id}}" })] }, 'cases[0]: no earlier case saves "id"'],
  [asserting({ type: "equals" }), "cases[0].assertions[0].expected: is missing"],
  [asserting({ type: "contains", expected: "" }), "every value contains an empty one"],
  [asserting({ type: "toolExists", tool: "echo" }), "toolExists needs the operation listTools"],
  [asserting({ type: "matches", pattern: "(" }), "assertions[0].pattern: Invalid regular expression"],
  [asserting({ type: "snapshot", ignore: ["a..b"] }), 'ignore[0]: "a..b" is not a path'],
  [schema({ requird: ["a"] }), 'schema.requird: unknown keyword. Did you mean "required"?'],
  [schema({ properties: { a: { type: "strng" } } }), 'schema.properties.a.type: unknown type. Did you mean "string"?'],
  [schema({ required: "a" }), "schema.required: expected array, found string"],
])("a mistake is named with its place: %#", (suite, message) => {
  expect(() => read(suite)).toThrow(message);
});

test.each([
  ["cases:\n  - id: a\n   operation: b\n", "suite.yaml: not valid YAML at line 3, column"],
  ["cases: []\ncases: []\n", "line 2, column 1: Map keys must be unique"],
  ["cases: &a [*a]\n", "circular alias"],
  ["name: a\rcases: []\rcases: []\r", "line 3, column 1"],
  ["# to do\n", "the file is empty"],
])("broken YAML is refused: %#", (text, message) => {
  expect(() => read(text, "suite.yaml")).toThrow(message);
});

test("YAML with a BOM, CRLF and anchors reads as its JSON does", () => {
  const yaml = "\ufeffcases:\r\n- &a\r\n  id: a\r\n  operation: {type: callTool, tool: no}\r\n- <<: *a\r\n  id: b\r\n";
  expect(read(yaml, "suite.yml").cases).toEqual(
    read({ approval: { by: 1 }, cases: [call("a", "no"), call("b", "no")] }).cases,
  );
});

test("any JSON is a suite or a clear error", () => {
  const part = fc.jsonValue({ maxDepth: 2 });
  const keyword = fc.constantFrom("type", "$ref", "$id", "properties", "allOf", "items", "pattern", "$schema");
  const suites = fc.oneof(
    part.map((operation) => ({ cases: [{ id: "a", operation }] })),
    part.map(asserting),
    fc.tuple(keyword, part).map(([name, value]) => schema({ [name]: value })),
  );
  const isHandled = (suite) => {
    try {
      return read(JSON.stringify(suite)).cases.length === 1;
    } catch (error) {
      return error.code === "ERR_OFFTAPE_BAD_FILE";
    }
  };
  fc.assert(fc.property(suites, isHandled), { seed: 1, numRuns: 200 });
});

test("a reported path reads back as the same path", () => {
  const steps = fc.array(fc.oneof(fc.string(), fc.constantFrom("$", "$result", "0", "a.b")));
  fc.assert(
    fc.property(steps, (keys) => void expect(parsePath(formatPath(["$body", ...keys]))).toEqual(["$body", ...keys])),
    { seed: 1 },
  );
});

test("the published JSON Schema takes a suite and refuses a typo", () => {
  const check = schemaChecker(JSON.parse(readFileSync(join(root, "schemas/suite.schema.json"), "utf8")));
  expect(check(readDocument(fixture("everything.suite.yaml"), "suite"))).toEqual([]);
  expect(check(asserting({ type: "equals", expectd: 1 }))).not.toEqual([]);
});

test("a selection brings the cases that it needs, and shards hold each case once", () => {
  const saves = (name) => ({ save: { [name]: "id" } });
  const suite = read({
    cases: [
      call("login", "echo", {}, [], saves("user")),
      call("ping", "echo"),
      call("ping-twice", "echo", {}, [], { name: "Answers again" }),
      call("order", "echo", { user: "{{saved.user}}" }, [], saves("order")),
      call("refund", "echo", { order: "{{saved.order}}" }),
    ],
  });
  const ids = (selection) => selectCases(suite, selection).map(({ id }) => id);
  expect(ids({ case: ["refund"] })).toEqual(["login", "order", "refund"]);
  expect(ids({ case: ["ping"] })).toEqual(["ping"]);
  expect(ids({ case: ["again$", "^log"] })).toEqual(["login", "ping-twice"]);
  expect(["1/2", "2/2"].map((shard) => ids({ shard }))).toEqual([["login", "ping-twice", "order", "refund"], ["ping"]]);
  expect(() => ids({ case: ["ping", "refnd"] })).toThrow(/--case refnd matches no case.*Did you mean "refund"/);
  expect(() => ids({ shard: "3/2" })).toThrow("write I/N");
});

test("wrong usage exits 2 with the reason", async () => {
  const { cwd, text, read } = project([call("a", "echo")]);
  writeFileSync(join(cwd, "s.db"), Buffer.from([0x53, 0xff, 0]));
  const url = ["--url", "http://mcp.test/"];
  const rows = [
    [[], [], "name the server"],
    [["node", "server.mjs"], [], 'command after "--"'],
    [[], ["no-such-command.test"], "cannot start no-such-command.test: no such command"],
    [["--session", "a.db", "--determinism"], server, "cannot be used with"],
    [["--session", "a.db", "--record-session", "a.db"], server, "cannot be used with"],
    [["--session", "a.db"], server, "a.db: no such file"],
    [["--session", "a.db", ...url], [], "--session cannot work with only --url"],
    [["--fault", "offline"], server, "Add --session"],
    [["--header", "sesame-4f9a1c7e", ...url], [], '--header takes "Name: value", on'],
    [["--junit", "suite.json"], server, "--junit would overwrite suite.json"],
    [["--junit", "s.db"], server, "--junit would overwrite s.db"],
  ];
  const results = await Promise.all(rows.map(([flags, command]) => text(flags, { command })));
  expect(results).toMatchObject(
    rows.map((row) => ({ status: 2, stdout: "", stderr: expect.stringContaining(row[2]) })),
  );
  expect(results.map(({ stderr }) => stderr).join()).not.toMatch(/sesame|\n +at /);
  expect(read("suite.json")).toContain("cases");
});
