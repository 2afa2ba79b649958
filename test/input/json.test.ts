import { expect, test } from "vitest";
import { parseJson } from "../../src/input/read.ts";

test.each([
  ['{\n  "a": 1,\n}', "line 3, column 1: expected a key in double quotes"],
  ['{\r\n  "a": 1\r\n  "b": 2\r\n}', "line 3, column 3: expected a comma"],
  ['{\n  // why\n  "a": 1\n}', "line 2, column 3: JSON has no comments"],
  ['{"password": hunter2hunter2, "b": 1}', "line 1, column 14: unexpected text"],
  ['{"password": "hunter2\\x", "b": 1}', "line 1, column 14: a string has an unknown escape"],
  ['{"password": "hunter2', "truncated"],
  ['{"a": [1, {}', "truncated"],
  ["{} hunter2", "line 1, column 4"],
  [" \n", "the file is empty"],
  ["[".repeat(1e5), "not valid JSON"],
])("broken JSON is located and explained, and never quoted (%#)", (text, cause) => {
  const parse = () => parseJson(text, "a.json");
  expect(parse).toThrow(cause);
  expect(parse).toThrow(/^a\.json: (?!.*hunter2)/);
});
