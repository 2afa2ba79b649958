import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root, run, scratch } from "./support/run.ts";

const contents = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]);

test("the published JSON Schemas are current (if not, run `npm run schemas`)", async () => {
  const folder = scratch();
  expect(await run(process.execPath, ["scripts/schemas.mjs", folder])).toMatchObject({ status: 0, stderr: "" });
  expect(contents(join(root, "schemas"))).toEqual(contents(folder));
});
