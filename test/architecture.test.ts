import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";
import { root } from "./support/run.ts";

test("each folder of src imports only from those before it in the architecture page", () => {
  const order = readFileSync(join(root, "docs/architecture.md"), "utf8").match(/(?<=^\| `)\w+(?=` \|)/gm);
  const files = readdirSync(join(root, "src"), { recursive: true }).filter(
    (file) => file.includes(sep) && file.endsWith(".ts"),
  );
  const folderOf = (file) => file.split(sep)[0];
  expect(new Set(files.map(folderOf))).toEqual(new Set(order));

  const backwards = files.flatMap((file) => {
    const imports = readFileSync(join(root, "src", file), "utf8").match(/(?<=(from |import\()")\.[^"]+/g) ?? [];
    const isLater = (target) => order.indexOf(folderOf(join(dirname(file), target))) > order.indexOf(folderOf(file));
    return imports.filter(isLater).map((target) => `${file} imports ${target}`);
  });
  expect(backwards).toEqual([]);
});
