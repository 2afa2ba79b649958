import { expect, test } from "vitest";
import { decidingValue } from "../../src/match/headers.ts";
import { fitsPattern } from "../../src/match/wildcards.ts";
import { call, taped } from "../support/api.ts";

const PEM = `-----BEGIN KEY-----\n${"A".repeat(64)}\n-----END KEY-----`;

test.each([
  ['{"password":"[redacted]"}\n{"n":1}', 'two \\"words\\"', 'x","role":"admin'],
  ['{"args":"{\\"key\\":\\"[redacted]\\"}"}\n', 'a\\\\\\"b', 'x\\",\\"force\\":\\"yes'],
  ["<r><Password>[redacted]</Password></r>", "a&amp;b\nc", "x</Password><Admin/><Password>x"],
  ["https://hook.test/?token=[redacted]", "a%26b", "x&admin=1"],
  ["ALTER USER ann PASSWORD '[redacted]'", "it''s", "x' VALID UNTIL 'infinity"],
  ["Password=[redacted];Database=shop", "a b", "x;Encrypt=false"],
  ["API_KEY=[redacted]\nPORT=1", PEM, "x\nDEBUG=1"],
])("in %j a secret's place takes another secret, and nothing after it", (pattern, secret, more) => {
  expect(fitsPattern(pattern, pattern.replace("[redacted]", secret))).toBe(true);
  expect(fitsPattern(pattern, pattern.replace("[redacted]", more))).toBe(false);
});

test("in prose and in binary messages a secret can be any text", () => {
  expect(fitsPattern("Greet [redacted] now", "Greet Ann Lee now")).toBe(true);
  expect(fitsPattern('\n[redacted]"\ta', `\n"${"k".repeat(34)}"\ta`)).toBe(true);
  expect(fitsPattern('\0[redacted]"a', '\0\0\0\0""a')).toBe(true);
});

test("a SOAP 1.2 action decides a match, and a charset does not", () => {
  const value = (type) => decidingValue([["content-type", `application/soap+xml; ${type}`]], "content-type", []);
  expect(value('action="get"')).toBe(value("charset=utf-8;action=get"));
  expect(value('action="get"')).not.toBe(value('action="delete"'));
});

test("an argument added after a secret, in JSON inside a string, is a miss", async () => {
  const tape = await taped();
  const run = (args) => () => call("/tool", { body: { args: JSON.stringify(args) } });
  await tape.record(run({ apiKey: "first" }));
  expect((await tape.replay(run({ apiKey: "second" }))).value.status).toBe(200);
  expect((await tape.replay(run({ apiKey: "second", force: "yes" }))).error.message).toContain("force");
});
