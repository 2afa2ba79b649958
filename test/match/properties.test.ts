import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { call, taped } from "../support/api.ts";

const word = fc.string({ unit: fc.constantFrom(..."abxy01.# \\/&=+%é한"), minLength: 1, maxLength: 5 });
const segment = word.filter((text) => !/^\.+$/.test(text));
const tree = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    word,
    fc.integer(),
    fc.boolean(),
    fc.array(tie("value"), { maxLength: 3 }),
    tie("object"),
  ),
  object: fc.dictionary(word, tie("value"), { maxKeys: 3, noNullPrototype: true }),
}));
const parts = {
  method: fc.constantFrom("POST", "PUT", "PATCH"),
  path: fc.array(segment, { minLength: 1, maxLength: 3 }),
  query: fc.dictionary(word, fc.array(word, { minLength: 1, maxLength: 2 }), { maxKeys: 3, noNullPrototype: true }),
  body: tree.object,
  version: fc.stringMatching(/^[a-z0-9]{1,4}$/),
};

function reversed(value) {
  if (Array.isArray(value)) return value.map(reversed);
  if (typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value)
      .toReversed()
      .map(([key, item]) => [key, reversed(item)]),
  );
}

function send({ method, path, query, body, version }) {
  const pairs = Object.entries(query).flatMap(([key, values]) => values.map((value) => [key, value]));
  const url = `/${path.map(encodeURIComponent).join("/")}?${new URLSearchParams(pairs)}`;
  return call(url, { method, body, headers: { "api-version": version } });
}

test.each([
  ["tape.json", []],
  ["tape.db", ["*"]],
])("in %s, key order never matters and changing any compared part is a miss", async (file, showPaths) => {
  const tape = await taped(undefined, file);
  const requests = fc.sample(fc.record(parts), { seed: 7, numRuns: 150 });
  const others = fc.sample(fc.record(parts), { seed: 8, numRuns: 150 });
  const each = async (list) => {
    const answers = [];
    for (const request of list) answers.push(await send(request));
    return answers;
  };
  const live = await tape.record(() => each(requests), { showPaths });

  const changed = requests
    .flatMap((request, at) => Object.keys(parts).map((part) => ({ ...request, [part]: others[at][part] })))
    .filter((request) => !requests.some((recorded) => isDeepStrictEqual({ ...recorded }, request)));
  let statuses: number[];
  await tape.replay(async () => {
    statuses = (await each(changed)).map(({ status }) => status);
  });
  expect(changed.length).toBeGreaterThan(500);
  expect(new Set(statuses)).toEqual(new Set([424]));
  expect((await tape.replay(() => each(reversed(requests).toReversed()))).value).toEqual(live.toReversed());
});
