import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, offtape, root, run, scratch } from "../support/run.ts";
import { apis, fixture, freePort, server } from "./runner.ts";

const blocksOf = (page, language) =>
  [...readFileSync(join(root, "docs", page), "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);

test("the cases in docs/suites.md pass", async () => {
  const blocks = blocksOf("suites.md", "yaml");
  const suite = `cases:\n${blocks.map((block) => block.replace("cases:\n", "")).join("")}`;
  const cwd = scratch({ "all.yaml": suite, ...(await apis()).config });
  const { stdout } = await offtape(["test", "all.yaml", "--", ...server], { cwd });
  expect(stdout).toContain("PASS all.yaml: 8 passed");
});

test("the commands in docs/mcp-testing.md pass", async () => {
  const cwd = scratch({
    "weather.suite.json": blocksOf("suites.md", "json")[0],
    "server.mjs": readFileSync(fixture("server.mjs")),
    ...(await apis()).config,
  });
  const commands = blocksOf("mcp-testing.md", "sh")
    .join("")
    .replaceAll("3000", await freePort());
  const env = { NODE: process.execPath, CLI: cli };
  const { status, stdout } = await run("sh", ["-ec", `offtape() { "$NODE" "$CLI" "$@"; }\n${commands}`], { cwd, env });
  expect(stdout.match(/^PASS|^ {2}"passed": true/gm), stdout).toHaveLength(commands.trim().split("\n").length);
  expect(status).toBe(0);
});
