import { join } from "node:path";
import { expect, test } from "vitest";
import { API } from "../support/api.ts";
import { origin } from "../support/origin.ts";
import { cli, scratch } from "../support/run.ts";
import { bounded, fixture, SEED } from "./bounds.ts";
import { STORES } from "./pages.ts";
import { randomFor } from "./random.ts";

const [PROCESSES, CALLS] = [8, 125];
const TOTAL = PROCESSES * CALLS;

test.each(STORES)(
  `${TOTAL} calls in flight from ${PROCESSES} processes each get their own answer: %s`,
  async (name) => {
    // No call is answered until all have come, and then in another order.
    const waiting = [];
    const server = await origin(
      ({ body }) =>
        new Promise((resolve) => {
          const ticket = waiting.length;
          waiting.push(() => resolve({ for: String(body), ticket }));
          if (waiting.length === TOTAL) for (const answer of randomFor(SEED, name).shuffle(waiting)) answer();
        }),
    );
    const path = join(scratch(), name);

    async function answersOf(mode, ...flags) {
      const program = [process.execPath, fixture("crowd.mjs"), API, String(PROCESSES), String(CALLS)];
      const offtape = [process.execPath, cli, mode, path, "--upstream", `${API}=${server.url}`, ...flags];
      const { status, stdout, stderr } = await bounded([...offtape, "--", ...program]).result;
      expect(status, stderr).toBe(0);
      return JSON.parse(stdout).sort((a, b) => a.ticket - b.ticket);
    }

    const live = await answersOf("record");
    expect(live).toEqual(server.hits.map(({ body }, ticket) => ({ asked: String(body), for: String(body), ticket })));
    expect(live).toHaveLength(TOTAL);
    const connections = server.connections();
    expect(await answersOf("replay")).toEqual(live);
    // With the recorded delays, the calls overlap as they did when live.
    expect(await answersOf("replay", "--timing", "recorded")).toEqual(live);
    expect(server.connections()).toBe(connections);
  },
);
