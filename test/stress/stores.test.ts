import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sessionOf } from "../../src/interaction/recording.ts";
import { openStore } from "../../src/store/open.ts";
import { anySession, call, put, session } from "../store/sessions.ts";
import { root, run, scratch, start } from "../support/run.ts";

function load(path) {
  const store = openStore({ path, readOnly: true });
  try {
    return store.sessionIds().map((id) => sessionOf(store.read(id)));
  } finally {
    store.close();
  }
}

function write(path, ...sessions) {
  const store = openStore({ path });
  for (const one of sessions) put(store, one);
  store.close();
}

describe.each([
  ["s.db", "createSqliteSessionStore"],
  ["s.json", "createJsonSessionStore"],
])("a store in %s", (name, factory) => {
  const opening = (path) => `require(${JSON.stringify(root)}).${factory}({ path: ${JSON.stringify(path)} })`;

  test("is whole after kill -9 at any moment of saving, and needs no clean-up", async () => {
    const folder = scratch();
    const path = join(folder, name);
    write(path, session(Array(200).fill(call("/a", "0"))));
    // Each version has 200 interactions with one body, so a mixture or a part of one would show.
    const code = `const store = ${opening(path)}, old = store.read("default"), claim = store.claim("default");
      require("fs").writeSync(1, "claimed");
      for (let n = 1; ; n++) {
        const one = { ...old.at(0), outcome: { ...old.at(0).outcome, body: Buffer.from((process.pid + "-" + n).repeat(200)) } };
        claim.write({ ...old.info, interactions: Array(200).fill(one) });
      }`;
    const seen = new Set();
    for (const delay of fc.sample(fc.nat(60), { seed: 9, numRuns: 100 })) {
      const { child, result } = start(process.execPath, ["-e", code]);
      await Promise.race([once(child.stdout, "data"), result]);
      await setTimeout(delay);
      child.kill("SIGKILL");
      expect(await result).toMatchObject({ signal: "SIGKILL", stderr: "" });
      const bodies = load(path)[0].interactions.map(({ outcome }) => String(outcome.body));
      expect(bodies).toEqual(Array(200).fill(bodies[0]));
      seen.add(bodies[0]);
    }
    expect(seen.size).toBeGreaterThan(1);
    write(path, session([call("/a")]));
    expect(readdirSync(folder)).toEqual([name]);
  });

  test("is opened 10,000 times with no growth in handles or memory", async () => {
    const path = join(scratch(), name);
    write(path, session([call("/a"), call("/b")]));
    const code = `const after = (times) => {
        for (let n = 0; n < times; n++) {
          const store = ${opening(path)};
          for (const _ of store.read("default").calls()) store.read("default").at(0);
          store.close();
        }
        gc();
        return { handles: require("fs").readdirSync("/dev/fd").length, heap: process.memoryUsage().heapUsed };
      };
      const first = after(500);
      setImmediate(() => console.log(JSON.stringify([first, after(10000)])));`;
    const [first, last] = JSON.parse((await run(process.execPath, ["--expose-gc", "-e", code])).stdout);
    expect(last.handles).toBe(first.handles);
    expect(last.heap - first.heap).toBeLessThan(2 ** 21);
  });

  test("with bytes spoiled at random is read, or refused by name", () => {
    const path = join(scratch(), name);
    write(path, ...fc.sample(anySession, { seed: 4, numRuns: 4 }));
    const whole = readFileSync(path);
    const edits = fc.array(fc.tuple(fc.noBias(fc.nat(whole.length - 1)), fc.nat(255)), { minLength: 1, maxLength: 20 });
    const survives = fc.property(edits, (changes) => {
      const spoiled = Buffer.from(whole);
      for (const [at, byte] of changes) spoiled[at] = byte;
      writeFileSync(path, spoiled);
      try {
        load(path);
      } catch (error) {
        expect(error).toMatchObject({ code: "ERR_OFFTAPE_BAD_FILE", message: expect.stringContaining(path) });
      }
    });
    fc.assert(survives, { seed: 6, numRuns: 2000 });
  });
});
