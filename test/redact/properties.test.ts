import fc from "fast-check";
import { expect, test } from "vitest";
import { findSecrets } from "../../src/redact/findings.ts";
import { restorePath } from "../../src/redact/hidden-path.ts";
import { call, random, redactorWith, settingsOf, stored } from "./support.ts";

const options = { seed: Number(process.env.SEED ?? 3), numRuns: Number(process.env.RUNS ?? 300) };
const KEY = random("key");
const env = { API_KEY: KEY, PIN_SECRET: "123456789012" };

/** Text made of what the rules look for, in any order. */
const syntax = `token password key number secret " ' \\ : = & ? ; , [ ] { } < > </ / % %22 %3D &quot; \n \r\n a1b2c3 123456789012, é
  https:// @ Bearer name value (${KEY}) (${btoa(KEY)}) sk- eyJ .`;
const tricky = fc.string({
  unit: fc.constantFrom(" ", ...syntax.split(" ").filter(Boolean)),
  maxLength: 14,
  size: "max",
});
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    tricky,
    fc.constantFrom(null, true, 1, 123456789012),
    fc.array(tie("json"), { maxLength: 3 }),
    fc.dictionary(fc.oneof(tricky, fc.constantFrom("token", "secret", "name", "value")), tie("json"), { maxKeys: 3 }),
    tie("json").map((value) => JSON.stringify(value)),
  ),
}));

test("redacted JSON is still JSON, without the secret, and holds nothing more to find", () => {
  const property = fc.property(json, fc.constantFrom(0, 1), (value, indent) => {
    const body = JSON.stringify([value], null, indent);
    const once = stored(call({ body }, { body }), { env });
    for (const text of [once.request.body.toString(), once.outcome.body.toString(), redactorWith({ env }).mask(body)]) {
      expect(() => JSON.parse(text), text).not.toThrow();
      expect(text).not.toContain(KEY);
    }
    expect(findSecrets(once, settingsOf(), env), `${once.request.body} ${once.outcome.body}`).toEqual([]);
  });
  fc.assert(property, options);
});

test("a response without secrets comes back byte for byte, wherever it echoes the path and is split", () => {
  const url = "https://a.test/some/path";
  const piece = fc.oneof(
    fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes)),
    fc
      .constantFrom("/some/", "path", "/some/path", "%2Fsome%2Fpath", "<redacted-path", ">", "\\")
      .map((text) => Buffer.from(text)),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const live = call(
      { url },
      { body: Buffer.concat(pieces), chunks: pieces.map(({ length }) => ({ size: length, atMs: 1 })) },
    );
    expect(restorePath(stored(live, { env }).outcome, url)).toEqual(live.outcome);
  });
  fc.assert(property, options);
});
