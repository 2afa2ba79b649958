import { AsyncLocalStorage } from "node:async_hooks";
import { basename, dirname, join } from "node:path";
import { type Cassette, CassetteError, type CassetteOptions, withCassette } from "offtape";
import { test as base, type RunnerTask, type TestAPI } from "vitest";
import { cassetteName } from "./cassette/name.ts";

export interface CassetteFixtures {
  /** The test's own cassette. It is open whether or not the test asks for it. */
  tape: Cassette;
  /** Override it with `test.extend({ cassetteOptions: { ... } })`. */
  cassetteOptions: CassetteOptions;
}

/** For each open cassette, a way to run a function inside its async context. */
const entrances = new WeakMap<Cassette, ReturnType<typeof AsyncLocalStorage.snapshot>>();

/** Vitest's `test`, with each test's calls in `cassettes/<test file>/<title>.json` beside its file. */
export const test: TestAPI<CassetteFixtures> = base.extend<CassetteFixtures>({
  cassetteOptions: {},
  tape: [
    async ({ task, cassetteOptions }, use) => {
      const unfinished = new Error("The test did not pass.");
      try {
        await withCassette(cassettePath(task), cassetteOptions, async (tape) => {
          entrances.set(tape, AsyncLocalStorage.snapshot());
          await use(tape);
          // Vitest keeps a test's error to itself, yet a test that failed or skipped must not replace a recording.
          if (task.result?.state === "fail" || task.result?.state === "skip") throw unfinished;
        });
      } catch (error) {
        const isOnlyUnused =
          error instanceof CassetteError &&
          error.cause === unfinished &&
          error.misses.length + error.drift.length === 0;
        if (error !== unfinished && !isOnlyUnused) throw error;
      }
    },
    { auto: true },
  ],
});

export const it: TestAPI<CassetteFixtures> = test;

// A fixture's async context does not reach the test's body, which concurrent tests need to be told apart.
// Vitest has this hook from 4.1 on.
test.aroundEach?.((runTest, { tape }) => entrances.get(tape)?.(runTest) ?? runTest());

function cassettePath(task: RunnerTask): string {
  const { filepath } = task.file;
  const titles: string[] = [];
  for (let at: RunnerTask | undefined = task; at && at !== task.file; at = at.suite) {
    const { name } = at;
    const namesakes = (at.suite ?? task.file).tasks.filter((other) => other.name === name);
    titles.unshift(at === namesakes[0] ? name : `${name} (${namesakes.indexOf(at) + 1})`);
  }
  return join(dirname(filepath), "cassettes", basename(filepath).replace(/\.[cm]?[jt]sx?$/, ""), cassetteName(titles));
}
