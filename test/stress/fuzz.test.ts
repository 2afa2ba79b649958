import { join } from "node:path";
import { build } from "rolldown";
import { afterAll, beforeAll, expect, test } from "vitest";
import { root, scratch } from "../support/run.ts";
import { bounded, SEED, scaled } from "./bounds.ts";

/** A damaged address could be anyone's, so the fuzzers have a network of their own. */
const OFFLINE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
/** A rare case may still be the first to use a part of Node. */
const MOST_NEW_DESCRIPTORS = 4;

/** The number of cases, and how many kinds of verdict they must reach: damage that is always refused tests little. */
const TARGETS = [
  ["configs", 2000, 2],
  ["suites", 1000, 2],
  ["mocks", 1000, 2],
  ["cassettes", 1000, 2],
  ["databases", 600, 2],
  ["importers", 1000, 12],
  ["bodies", 600, 2],
  ["doors", 1000, 8],
];

/** Runs one case again, by the number that a failure gave. */
const { STRESS_CASE } = process.env;

// The fuzzers run in a process of their own, since nothing inside a process can end a loop that never yields.
const fuzzer = join(scratch({}, afterAll), "fuzzer.cjs");
beforeAll(() =>
  build({
    input: join(import.meta.dirname, "fuzz/main.ts"),
    platform: "node",
    external: /^[\w@]/,
    output: { file: fuzzer, format: "cjs", codeSplitting: false, paths: { offtape: join(root, "dist/index.js") } },
  }).then(() => {}),
);

test.each(TARGETS)(
  "damaged %s never cause a crash, a hang, a leak or an unclear error",
  async (target, count, kinds) => {
    const cases = [STRESS_CASE ?? "1", STRESS_CASE ?? String(scaled(count))];
    const command = [...OFFLINE, process.execPath, fuzzer, target, String(SEED), ...cases];
    const env = { NODE_PATH: join(root, "node_modules") };
    const { stdout, ...ended } = await bounded(command, { cwd: scratch(), env }).result;
    const lastLine = stdout.trimEnd().split("\n").at(-1);
    expect(ended, `ended at case ${lastLine}`).toEqual({ status: 0, signal: null, stderr: "" });
    console.log(target, lastLine);

    const { verdicts, failures, newDescriptors } = JSON.parse(lastLine);
    expect(failures).toEqual([]);
    expect(newDescriptors).toBeLessThanOrEqual(MOST_NEW_DESCRIPTORS);
    if (!STRESS_CASE) expect(Object.keys(verdicts)).toHaveLength(kinds);
  },
);
