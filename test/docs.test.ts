import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { blocksIn, examplesIn, shellIn } from "./support/docs.ts";
import { origin } from "./support/origin.ts";
import { root, scratch } from "./support/run.ts";

const app = `
const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ amount: Number(process.env.AMOUNT ?? 1200) }) };
while ((await fetch("https://api.example.com/v1/orders/1")).status === 429);
await fetch("https://api.example.com/v1/refunds", init);
`;

/** A project with the page's files in it, in which api.example.com is a local server. */
async function projectOf(page) {
  const server = await origin(() => ({ id: 1 }));
  const files = Object.fromEntries(blocksIn(page).flatMap(({ file, text }) => (file ? [[file, text]] : [])));
  const config = {
    ...JSON.parse(files["offtape.config.json"] ?? "{}"),
    upstream: `https://api.example.com=${server.url}`,
  };
  return { server, sh: shellIn(scratch({ "app.mjs": app, ...files, "offtape.config.json": config })) };
}

test.each([
  ["docs/options.md", 2],
  ["docs/drift-and-faults.md", 4],
  ["docs/cassettes.md", 5],
])("the examples in %s run, and only those that record or drift reach the API", async (page, hits) => {
  const { server, sh } = await projectOf(page);
  expect(await sh(examplesIn(page, "sh").join(""))).toMatchObject({ status: 0 });
  expect(server.hits).toHaveLength(hits);
});

test("the README's examples run, and its miss reads as it shows", async () => {
  const { server, sh } = await projectOf("README.md");
  const tests = "OFFTAPE_MODE=record node --test order.test.mjs; node --test order.test.mjs";
  const commands = examplesIn("README.md", "sh").find((text) => text.includes("app.db"));
  expect(await sh(commands.replaceAll("npx ", "") + tests)).toMatchObject({ status: 0 });
  expect(server.hits).toHaveLength(5);
  const { stderr } = await sh("AMOUNT=9999 offtape replay app.db -- node app.mjs");
  expect(stderr).toContain(examplesIn("README.md", "text").find((text) => text.startsWith("miss")));
});

test("a miss reads as docs/matching.md shows it", async () => {
  const { sh } = await projectOf("docs/matching.md");
  const { stderr } = await sh(
    "offtape record app.db -- node app.mjs; AMOUNT=9999 offtape replay app.db -- node app.mjs",
  );
  expect(stderr).toContain(examplesIn("docs/matching.md", "text")[0]);
});

test("every link between pages leads to a file and a heading", () => {
  const pages = ["README.md", "CONTRIBUTING.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)];
  const links = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) =>
      Array.from(
        readFileSync(join(root, page), "utf8").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
        ([link, file, anchor]) => ({
          link: `${page} ${link}`,
          path: join(root, file ? join(dirname(page), file) : page),
          anchor,
        }),
      ),
    );
  const anchorsOf = (path) =>
    readFileSync(path, "utf8")
      .toLowerCase()
      .match(/(?<=^#+ ).*/gm)
      .map((heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
  expect(links.length).toBeGreaterThan(20);
  expect(
    links
      .filter(({ path, anchor }) => !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor)))
      .map(({ link }) => link),
  ).toEqual([]);
});
