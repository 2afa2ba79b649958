import { readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { canSeal, runSealed } from "../support/sealed.ts";
import { checkoutOf, outputOf } from "./checkout.ts";

const SESSION = "weather.session.db";

// The server has real hosts built in, so every run here has no network at all.
describe.runIf(canSeal)("the weather example", () => {
  const npmRun = ({ cwd }, script) => runSealed("npm", ["run", script], { cwd });

  test("replays its committed session, and records it again, by the README's commands", async () => {
    const example = checkoutOf("live-weather-server");
    const [replay, record] = example.commands.map(
      ([command, ...args]) =>
        () =>
          runSealed(command, args, { cwd: example.cwd }),
    );
    const committed = readFileSync(example.path(SESSION));

    expect(outputOf(await replay(), 0)).toMatch(/4 passed/);
    expect(readFileSync(example.path(SESSION)).equals(committed)).toBe(true);

    rmSync(example.path(SESSION));
    expect(outputOf(await record(), 0)).toMatch(/recorded 4 /i);
    expect(outputOf(await replay(), 0)).toMatch(/4 passed/);
  });

  test("fails and names the field when the server's request changes", async () => {
    const example = checkoutOf("live-weather-server");
    example.edit("server.mjs", "count: 1", "count: 2");
    expect(outputOf(await npmRun(example, "example"), 1)).toContain("query.count");
  });

  test("keeps its session when the real APIs cannot be reached", async () => {
    const example = checkoutOf("live-weather-server");
    const committed = readFileSync(example.path(SESSION));

    expect(outputOf(await npmRun(example, "example:record:live"), 1)).toContain("weather.session.failed.db");

    expect(readFileSync(example.path(SESSION)).equals(committed)).toBe(true);
  });
});
