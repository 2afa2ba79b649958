import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, taped } from "../support/api.ts";
import { offtape, scratch } from "../support/run.ts";

test.each([[["*"]], [[]]])(
  "diff names added, removed and changed interactions by field (showPaths %j)",
  async (showPaths) => {
    let order: object = { amount: 1200, note: "a", state: "open" };
    const tape = await taped(({ url }) => (url.startsWith("/orders") ? order : {}), "new.db");
    const old = join(scratch(), "old.db");
    const program = (amount, last) => async () => [
      await call("/orders/1"),
      await call("/refunds", { body: { amount } }),
      await call(last),
    ];
    await tape.record(program(1200, "/gone"), { showPaths });
    copyFileSync(tape.path, old);
    expect(await offtape(["diff", old, tape.path])).toMatchObject({ status: 0, stdout: "no differences\n" });

    order = { amount: "12.00", note: "\u001b[2J" };
    await tape.record(program(9999, "/fresh"), { showPaths });
    const { status, stdout } = await offtape(["diff", old, tape.path]);
    expect(status).toBe(1);
    expect(stdout).toContain("response.body.amount: type changed from number to string");
    expect(stdout).toContain("response.body.state: removed (was string)");
    expect(stdout).toContain('response.body.note: changed from "a" to "\\u001b[2J"');
    expect(stdout).toContain("request.body.amount: changed from 1200 to 9999");
    expect(stdout).toContain("1 added, 1 removed, 2 changed");

    const structure = await offtape(["diff", old, tape.path, "--structure", "--json"]);
    expect(JSON.parse(structure.stdout).map(({ kind, fields }) => [kind, fields.length])).toEqual([
      ["changed", 2],
      ["removed", 0],
      ["added", 0],
    ]);
  },
);

test("diff says when hidden paths cannot be compared, and exits 2 for a missing file", async () => {
  const [one, two] = [await taped(), await taped()];
  await one.record(() => call("/a"));
  await two.record(() => call("/a"));
  expect(await offtape(["diff", one.path, two.path])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("different salts"),
  });
  expect(await offtape(["diff", one.path, "absent.json"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("absent.json"),
  });
});

test("diff --json spells out the control characters that JSON leaves raw", async () => {
  const [one, two] = [await taped(() => ({ note: "a" })), await taped(() => ({ note: "\u009b2J\u202e" }))];
  for (const tape of [one, two]) await tape.record(() => call("/a"), { showPaths: "*" });
  const { stdout } = await offtape(["diff", one.path, two.path, "--json"]);
  expect(stdout).not.toMatch(/[\u009b\u202e]/);
  expect(JSON.parse(stdout)[0].fields[0].message).toContain("\u009b2J\u202e");
});
