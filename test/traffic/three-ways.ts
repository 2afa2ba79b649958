import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { offtape, run, scratch } from "../support/run.ts";

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);

/** In place of `onTestFinished`, for what a whole file shares. */
export function untilFileEnds() {
  const cleanUps = [];
  afterAll(() => {
    for (const cleanUp of cleanUps) cleanUp();
  });
  return (cleanUp) => cleanUps.push(cleanUp);
}

export function resultsOf({ status, stdout, stderr }) {
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

/**
 * Runs a program that prints JSON by itself, while recording and in replay, and holds the replay to making no
 * connection to any of `servers`. The program gets `settings` as its argument.
 */
export async function threeWays(program, settings, { servers, finished, file = "tape.json", flags = [] }) {
  const path = join(scratch({}, finished), file);
  const args = [fixture(program), JSON.stringify(settings)];
  const wrapped = (mode, changes = {}, more = []) =>
    offtape([
      mode,
      path,
      ...flags,
      ...more,
      "--",
      process.execPath,
      args[0],
      JSON.stringify({ ...settings, ...changes }),
    ]);
  const connections = () => servers.map((server) => server.connections());

  const live = resultsOf(await run(process.execPath, args));
  const recorded = resultsOf(await wrapped("record", {}, ["--show-paths", "*"]));
  const before = connections();
  const replayed = resultsOf(await wrapped("replay"));
  expect(connections()).toEqual(before);

  const text = readFileSync(path, "latin1");
  return {
    live,
    recorded,
    replayed,
    text,
    path,
    replay: (changes, more) => wrapped("replay", changes, more),
    /** The result of one check, which must be the same all three ways. */
    same(name) {
      expect(live).toHaveProperty([name]);
      expect(recorded[name], "while recording").toEqual(live[name]);
      expect(replayed[name], "in replay").toEqual(live[name]);
      return live[name];
    },
  };
}
