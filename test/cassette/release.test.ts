import { expect, test } from "vitest";
import { run, scratch } from "../support/run.ts";

// Fetch keeps a timer like this one, and restarts it for later calls.
const PROGRAM = `
  import { setTimeout as sleep } from "node:timers/promises";
  import { withCassette } from "offtape";
  const timer = setTimeout(() => {}, 1);
  const hooks = [];
  for (let count = 0; count < 20; count++) {
    const normalize = (request) => request;
    hooks.push(new WeakRef(normalize));
    await withCassette(process.argv[1], { normalize }, async () => (timer.refresh(), sleep(2)));
  }
  await sleep(2);
  gc();
  console.log(hooks.filter((hook) => hook.deref()).length, timer.hasRef());
`;

test("a timer that outlives its cassettes does not keep them all in memory", async () => {
  const path = `${scratch({ "a.json": { version: 1, interactions: [] } })}/a.json`;
  const result = await run(process.execPath, ["--expose-gc", "--input-type=module", "-e", PROGRAM, path]);
  expect(result).toMatchObject({ status: 0, stdout: expect.stringMatching(/^[0-3] true/) });
});
