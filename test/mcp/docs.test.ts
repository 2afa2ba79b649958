import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { examplesIn, shellIn } from "../support/docs.ts";
import { offtape, scratch } from "../support/run.ts";
import { apis, fixture, freePort, server } from "./runner.ts";

test("the cases in docs/suites.md pass", async () => {
  const blocks = examplesIn("docs/suites.md", "yaml");
  const suite = `cases:\n${blocks.map((block) => block.replace("cases:\n", "")).join("")}`;
  const cwd = scratch({ "all.yaml": suite, ...(await apis()).config });
  const { stdout } = await offtape(["test", "all.yaml", "--", ...server], { cwd });
  expect(stdout).toContain("PASS all.yaml: 8 passed");
});

test("the commands in docs/mcp-testing.md and the README pass", async () => {
  const cwd = scratch({
    "weather.suite.json": examplesIn("docs/suites.md", "json")[0],
    "server.mjs": readFileSync(fixture("server.mjs")),
    ...(await apis()).config,
  });
  const inReadme = examplesIn("README.md", "sh").filter((text) => text.includes("offtape test"));
  const commands = [...inReadme.map((text) => text.replaceAll("npx ", "")), ...examplesIn("docs/mcp-testing.md", "sh")]
    .join("")
    .replaceAll("3000", await freePort());
  const { status, stdout } = await shellIn(cwd)(commands);
  expect(stdout.match(/^PASS|^ {2}"passed": true/gm), stdout).toHaveLength(commands.trim().split("\n").length);
  expect(status).toBe(0);
});
