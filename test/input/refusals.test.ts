import { join } from "node:path";
import { expect, test } from "vitest";
import { readForeign } from "../../src/convert/document.ts";
import { readDocument } from "../../src/input/document.ts";
import { readSuite } from "../../src/mcp/suite/suite.ts";
import { resolveSettings } from "../../src/options/resolve.ts";
import { openStore } from "../../src/store/open.ts";
import { scratch } from "../support/run.ts";

const readers = {
  config: (path) => resolveSettings({ config: path }),
  cassette: (path) => openStore({ path, readOnly: true }).sessionIds(),
  suite: readSuite,
  document: (path) => readDocument(path, "suite"),
  foreign: readForeign,
};

function refusalOf(reader, content, name = "a.json") {
  const path = join(scratch({ [name]: content }), name);
  try {
    readers[reader](path);
  } catch (error) {
    expect(error).toMatchObject({ name: "OfftapeError", message: expect.stringContaining(path) });
    return error.message.replace(path, name);
  }
  return expect.unreachable("the file was accepted");
}

const answering = (response) => ({ version: 1, interactions: [{ request: { url: "https://api.test/" }, response }] });
const token = "Zq7Lw2Xv9Kd4Rb8Tn3Mc";

test.each([
  ["config", { seed: "hunter" }, "seed: expected a whole number"],
  ["config", { timing: "hunter" }, 'timing: expected "instant" or "recorded", found text'],
  ["config", { upstream: "https://me:hunter@api.test" }, "upstream[0]: write ORIGIN=URL"],
  ["config", { ignorePattern: "hunter(" }, "ignorePattern[0]: not a regular expression: Unterminated group"],
  ["config", { redact: ["pin", 4242424242] }, "redact[1]: expected string, found a number"],
  ["config", { [token]: 1 }, "…: unknown key"],
  ["config", { ["x".repeat(1e6)]: "x".repeat(1e6) }, "xx…: unknown key"],
  ["cassette", answering("hunter"), "response: expected an object, found text"],
  ["cassette", answering({ status: "hunter".repeat(1e5) }), "status: expected number, found text"],
  ["cassette", answering({ headers: { "Authorization: Basic hunter": "" } }), "Authorization…: is not a header name"],
  ["cassette", answering({ headers: [["a", "b", "hunter"]] }), "headers[0][2]: is one item too many"],
  ["suite", { cases: Array(2).fill({ id: token.repeat(1e4), operation: { type: "listTools" } }) }, "cases[1].id"],
  ["suite", { cases: [{ id: "a", operation: "hunter" }] }, "operation: expected an object, found text"],
  ["suite", { cases: [{ id: "a", operation: { type: token } }] }, "operation.type: unknown type"],
])("a refusal gives the place and the cause, and never the value (%s, %#)", (reader, content, expected) => {
  const message = refusalOf(reader, content);
  expect(message).toContain(expected);
  expect(message).not.toMatch(new RegExp(`hunter|4242|${token}`));
  expect(message.length).toBeLessThan(600);
});

test.each([
  ['{"redact": ["pin"],\n "redact": ["otp"]}', 'line 2 repeats the key "redact"'],
  ["```json\n{}\n```\n", "Markdown code fence"],
  ['{"seed": NaN}', "JSON has no NaN"],
  ['{"bail": True}', "in lower case"],
  ["{“bail”: true}", "a typographic quote"],
  ['{\u00a0"bail": true}', "an invisible character"],
  [[], "expected an object, found a list"],
  [{ redact: "pin, otp" }, "no commas"],
  [{ redact: "ｐｉｎ" }, "full-width"],
  [{ ignore: "query.a,query.b" }, "no commas"],
  [{ redactEnv: "$PIN" }, "a variable's name alone"],
  [{ matchHeader: "X-Tenant: acme" }, "a header's name alone"],
  [{ allowHost: "db.test:99999" }, "a port is from 1 to 65535"],
])("a config that would be misread is refused, with the cause (%#)", (content, expected) => {
  expect(refusalOf("config", content)).toContain(expected);
});

const levels = Array.from({ length: 12 }, (_, at) => `a${at + 1}: &a${at + 1} [${`*a${at}, `.repeat(9)}]`);

test.each(["document", "foreign"])("a %s that is too deep, circular or vast is refused", (reader) => {
  expect(refusalOf(reader, "[".repeat(1e5) + "]".repeat(1e5))).toContain("nests deeper than 256 levels");
  expect(refusalOf(reader, "a: &a [*a]", "a.yaml")).toContain("circular alias");
  expect(refusalOf(reader, ["a0: &a0 text", ...levels].join("\n"), "a.yaml")).toMatch(/alias/);
  expect(refusalOf(reader, `password: *${token}`, "a.yaml")).not.toContain(token);
});

test("YAML that overflows its parser's stack is refused", () => {
  expect(refusalOf("document", `a:\n  ${"- ".repeat(30_000)}b\nc: d\n`, "a.yaml")).toContain("nests too deeply");
});
