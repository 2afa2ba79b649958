import { join } from "node:path";
import { test } from "vitest";
import { origin } from "../support/origin.ts";
import { run, scratch } from "../support/run.ts";
import { wrapped } from "./harness.ts";

const BASES = ["http://plain.example.test", "https://secure.example.test"];

/** What must hold for every row of the table in drivers.ts. */
export function contract({ command, env, prepare }) {
  test("records, then replays with no hit at the origin, as if unwrapped", async (context) => {
    const { expect, onTestFinished: finished } = context;
    prepare?.(context);
    const server = await origin(
      ({ method, url, body }, response) => {
        response.writeHead(method === "POST" ? 201 : 200, { "x-origin": "real" }).end(`${method} ${url} ${body}é`);
      },
      { finished },
    );
    const path = join(scratch({}, finished), "tape.json");
    const upstream = BASES.map((base) => `${base}=${server.url}`);

    const unwrapped = await run(command[0], [...command.slice(1), server.url, server.url], { env });
    expect(unwrapped.stdout).toBe('200 real GET /items?q=a%20b é\n201 real POST /orders {"amount":1200}é\n'.repeat(2));

    const recorded = await wrapped("record", path, [...command, ...BASES], { upstream, env });
    expect(recorded).toMatchObject({ ...unwrapped, stderr: expect.any(String), summary: { interactionCount: 4 } });
    expect(server.hits).toHaveLength(8);

    const connections = server.connections();
    const replayed = await wrapped("replay", path, [...command, ...BASES], { upstream, env });
    expect(replayed).toMatchObject({
      status: 0,
      stdout: unwrapped.stdout,
      summary: { passed: true, consumedCount: 4 },
    });
    expect(server.hits).toHaveLength(8);
    expect(server.connections()).toBe(connections);
  });
}
