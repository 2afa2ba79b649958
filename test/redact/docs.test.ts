import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, taped } from "../support/api.ts";
import { examplesIn } from "../support/docs.ts";
import { offtape, root } from "../support/run.ts";

const page = readFileSync(join(root, "docs/secrets.md"), "utf8");

test("the examples of docs/secrets.md are stored as it says, and pass its review", async () => {
  const rows = Array.from(page.matchAll(/^\| `([^`]+)` \| `([^`]+)` \|$/gm), ([, live, stored]) => ({ live, stored }));
  expect(rows).toHaveLength(10);
  const tape = await taped(({ url }, response) => void response.end(rows[url.slice(1)].live), "api.json");
  const readAll = () => Promise.all(rows.map(async (_, index) => (await call(`/${index}`)).text));
  await tape.record(readAll);
  expect(await tape.replay(readAll)).toEqual({ value: rows.map(({ stored }) => stored) });

  const commands = examplesIn("docs/secrets.md", "sh")
    .join("")
    .match(/^offtape (?:show|check) .*/gm)
    .map((line) => line.split(" ").slice(1));
  const results = await Promise.all(commands.map((args) => offtape(args, { cwd: join(tape.path, "..") })));
  expect(results.map(({ status }) => status)).toEqual([0, 0]);
});
