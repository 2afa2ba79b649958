import { existsSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startStandIn } from "../../examples/refund-agent/stand-in.mjs";
import { offtape, run } from "../support/run.ts";
import { checkoutOf, outputOf } from "./checkout.ts";

const CASSETTE = "cassettes/refund.json";

function refundExample() {
  const example = checkoutOf("refund-agent");
  const [replay, record, drift, driftFromVersion2] = example.commands.map(
    ([command, ...args]) =>
      (env) =>
        run(command, args, { cwd: example.cwd, env }),
  );
  return { ...example, replay, record, drift, driftFromVersion2 };
}

async function ordersApi(version) {
  const api = await startStandIn({ apiKey: "the-sandbox-key", version });
  onTestFinished(() => api.server.close());
  let connections = 0;
  api.server.on("connection", () => connections++);
  return { url: api.url, connections: () => connections };
}

describe("the refund example", () => {
  test("passes its suite with another key, and calls no API", async () => {
    const api = await ordersApi(1);
    const output = outputOf(await refundExample().replay({ ORDERS_API_KEY: "another", ORDERS_UPSTREAM: api.url }), 0);
    expect(output).toMatch(/pass 8\n.*fail 0\n/);
    expect(api.connections()).toBe(0);
  });

  test("has a cassette with readable paths and no key, of which recording again changes only the date", async () => {
    const example = refundExample();
    const before = example.read(CASSETTE).split("\n");

    outputOf(await example.record(), 0);

    const after = example.read(CASSETTE);
    expect(after.split("\n").filter((line, index) => line !== before[index])).toEqual([
      expect.stringContaining("recordedAt"),
    ]);
    expect(after).toContain("https://api.orders.test/v1/orders/A-1042");
    expect(after).not.toMatch(/authorization/i);
  });

  test("finds no drift in fresh ids and times, finds the moved amount, and leaves the cassette alone", async () => {
    const example = refundExample();
    const before = example.read(CASSETTE);

    const [steady, moved] = await Promise.all([example.drift(), example.driftFromVersion2()]);

    outputOf(steady, 0);
    expect(outputOf(moved, 1)).toMatch(/body\.amount/);
    expect(outputOf(moved, 1)).toMatch(/body\.total/);
    expect(example.read(CASSETTE)).toBe(before);
  });

  test("has a weekly workflow whose last step finds that drift", async () => {
    const { cwd, read } = refundExample();
    const { on, jobs } = parse(read("live-check.yml"));
    const step = jobs.drift.steps.at(-1);
    const [command, ...args] = step.run.split(" ");
    const env = { ...step.env, ORDERS_API_KEY: "the-sandbox-key", ORDERS_UPSTREAM: (await ordersApi(2)).url };

    expect(on.schedule).toEqual([{ cron: expect.stringMatching(/^\d+ \d+ \* \* \d$/) }]);
    expect(Object.keys(env)).toEqual(Object.keys(step.env));
    expect(outputOf(await run(command, args, { cwd, env }), 1)).toMatch(/body\.amount/);
  });

  test("fails without its cassette, and records nothing", async () => {
    const example = refundExample();
    const api = await ordersApi(1);
    rmSync(example.path(CASSETTE));

    const output = outputOf(await example.replay({ ORDERS_API_KEY: "the-sandbox-key", ORDERS_UPSTREAM: api.url }), 1);

    expect(output).toMatch(/refund\.json: no such/);
    expect([existsSync(example.path(CASSETTE)), api.connections()]).toEqual([false, 0]);
  });
});

describe("the command line, around the refund agent,", () => {
  const PROGRAM = `
    import { handleRefundRequest } from "./agent.mjs";
    import { createTools } from "./tools.mjs";
    const outcome = await handleRefundRequest(createTools({ apiKey: "any" }), "A-1042");
    console.log(outcome.decision);`;

  function wrap(example, ...args) {
    writeFileSync(example.path("main.mjs"), PROGRAM);
    return offtape([...args, "--", process.execPath, "main.mjs"], { cwd: example.path(".") });
  }

  test("replays the cassette that the library recorded", async () => {
    expect(await wrap(refundExample(), "replay", CASSETTE)).toMatchObject({ status: 0, stdout: "refunded\n" });
  });

  test("exits 1 and names the field when the amount goes from 1200 to 9999", async () => {
    const example = refundExample();
    example.edit("agent.mjs", "order.id, order.amount", "order.id, 9999");
    expect(outputOf(await wrap(example, "replay", CASSETTE), 1)).toMatch(/body\.amount.*1200.*9999/s);
  });

  test("exits 1 when a call is no longer made", async () => {
    const example = refundExample();
    example.edit("agent.mjs", '"returned"', '"lost"');
    expect(outputOf(await wrap(example, "replay", CASSETTE), 1)).toMatch(/unused.*POST \S+\/v1\/refunds/is);
  });

  test("gives a notice when it records no calls", async () => {
    const example = refundExample();
    example.edit("agent.mjs", "try {", "try { return { decision: 'declined' };");
    expect(outputOf(await wrap(example, "record", "empty.json"), 0)).toMatch(/notice: No calls were recorded/);
  });

  test("injects the same faults twice from one seed", async () => {
    const example = refundExample();
    example.edit("tools.mjs", "const text =", "console.log(response.status); const text =");
    const statusesFrom = async (seed) =>
      (await wrap(example, "replay", CASSETTE, "--fault", "status=429,rate=0.5", "--seed", seed)).stdout;

    const [first, again, other] = await Promise.all(["3", "3", "6"].map(statusesFrom));

    expect(again).toBe(first);
    expect(other).not.toBe(first);
    expect(first + other).toContain("429");
  });
});
