// Runs the examples of docs/reviewing.md as they are written, those for git with a real git.
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { blocksIn, shellIn } from "../support/docs.ts";
import { folderOf, save } from "./files.ts";
import { call, sample, session, streamed } from "./traffic.ts";

const blocks = blocksIn("docs/reviewing.md").map(({ text }) => text);
const blockWith = (text) => blocks.find((block) => block.includes(text));
const login = session([call("POST https://api.test/login", { sent: { password: "q7Zp4Lm9Xw2Rt8Vb" } })]);

/** A project that has offtape installed, and a shell in it that knows nothing of this machine's git config. */
function project(recordings) {
  const cwd = folderOf(recordings, { ".gitignore": "node_modules", gitconfig: "[user]\nname=t\nemail=t@offtape.test" });
  const env = {
    ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (name.startsWith("GIT_") ? [[name]] : []))),
    GIT_CONFIG_GLOBAL: join(cwd, "gitconfig"),
    GIT_CONFIG_NOSYSTEM: "1",
  };
  return { cwd, sh: shellIn(cwd, env) };
}

test("each example of show and check prints what the page says", async () => {
  const { sh } = project({ "api.db": sample, "cassettes/shop.db": sample, "cassettes/login.json": login });
  const examples = blocks.filter((block) => /^\$ offtape (show|check)/.test(block));
  expect(examples).toHaveLength(5);
  for (const example of examples) {
    const [, command, output] = /^\$ (.*?)\n(.*)/s.exec(example);
    expect((await sh(command)).stdout).toBe(output);
  }
  const step = await sh(blockWith("- run:").replace("- run:", ""));
  expect(step.stdout).toContain("Checked 2 files");
});

test("git diff of a SQLite file shows what changed, and nothing that merely varies", async () => {
  const recording = (run, price, ...first) =>
    session([
      ...first,
      call(`GET http://127.0.0.1:4000${run}/events`, {
        ...streamed([run, "abcdef".slice(0, run)], [9, "abcdef".slice(run)]),
        headers: [["Date", `day ${run}`]],
        startMs: run,
      }),
      call("GET https://api.test/price", { atMs: 100 * run, body: { a: 1, b: 2, c: 3, price } }),
    ]);
  const { cwd, sh } = project({ "cassettes/my api.db": recording(1, 10) });
  await sh(`git init -q\n${blockWith("textconv")}git add .; git commit -qm first`);
  save(join(cwd, "cassettes/my api.db"), recording(2, 12, call("GET https://api.test/new")));

  const { stdout, stderr } = await sh("git commit -qam second; cd cassettes; git show");
  expect(stderr).toBe("");
  expect(stdout).toMatch(/^@@ .* @@ # GET https:\/\/api.test\/price$/m);
  expect(stdout.match(/^[-+](?![-+]).*/gm)).toEqual([
    "-Session default: 2 interactions, recorded 2026-03-14 09:26 UTC",
    "+Session default: 3 interactions, recorded 2026-03-14 09:26 UTC",
    "+",
    "+# GET https://api.test/new",
    "+Request",
    "+Response 200 OK",
    '-    "price": 10',
    '+    "price": 12',
  ]);
});

test("the hook stops a staged secret, even when the working copy has been mended", async () => {
  const { cwd, sh } = project({ "cassettes/deep/log in.json": login });
  await sh("git init -q; mkdir -p .git/hooks");
  writeFileSync(join(cwd, ".git/hooks/pre-commit"), blockWith("#!/bin/sh"));
  chmodSync(join(cwd, ".git/hooks/pre-commit"), 0o755);

  expect(await sh("git add .gitignore; git commit -qm 'no recording'")).toMatchObject({ status: 0 });
  const stopped = await sh("git add .; offtape check --fix cassettes; git commit -qm leak");
  expect(stopped).toMatchObject({ status: 1, stderr: expect.stringContaining("secret in #1") });
  expect(await sh("git commit -qam mended")).toMatchObject({ status: 0 });
});
