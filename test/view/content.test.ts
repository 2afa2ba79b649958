import fc from "fast-check";
import { expect, test } from "vitest";
import { readable } from "../../src/view/content.ts";

const formatted = (text) => readable({ size: text.length, text });

test("indents any JSON as JSON.stringify would", () => {
  const isAlike = (value) => formatted(JSON.stringify(value)).text === JSON.stringify(value, null, 2);
  fc.assert(fc.property(fc.jsonValue(), isAlike), { seed: 1, numRuns: 300 });
});

test.for(['{"a":1', '{"a":1}\n{"a":2}\n', "[1,]"])("leaves %j, which is not one document, as it is", (text) => {
  expect(formatted(text)).toEqual({ kind: "text", text });
});

test("stays in proportion to deeply nested input", () => {
  const deep = "[".repeat(20_000) + "]".repeat(20_000);
  const { kind, text } = formatted(deep);
  expect([kind, text.replace(/\s/g, "")]).toEqual(["json", deep]);
  expect(text.length).toBeLessThan(100 * deep.length);
});
