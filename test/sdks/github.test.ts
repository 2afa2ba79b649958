import { join } from "node:path";
import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { cli, scratch } from "../support/run.ts";
import { canSeal, runSealed } from "../support/sealed.ts";
import { bareEnvironment, expectNoSecret, newKey, roundTrip, WAYS } from "./round-trip.ts";

const newToken = () => newKey(["ghp", ""].join("_"), 36);

const call = (tool, input, schema) => ({
  id: tool,
  name: tool,
  operation: { type: "callTool", tool, input: { owner: "acme", repo: "shop", issue_number: 7, ...input } },
  assertions: [
    { type: "isError", expected: false },
    { type: "bodyMatchesSchema", schema },
  ],
});

test.each(WAYS)("@octokit/rest follows Link headers through every page, with %s", async (way) => {
  const api = await origin(({ url }, response) => {
    const page = Number(new URL(url, api.url).searchParams.get("page") ?? 1);
    // As on GitHub, the next page has another path than the first.
    const next = `${api.url}/repositories/1296269/issues?labels=bug&per_page=2&page=${page + 1}`;
    if (page < 3) response.setHeader("link", `<${next}>; rel="next"`);
    return [{ number: page * 2 - 1 }, { number: page * 2 }];
  });

  const keys = () => ({ GITHUB_TOKEN: newToken() });
  const { live, miss } = await roundTrip({ program: "octokit", way, api, keys });

  expect(live).toEqual([1, 2, 3, 4, 5, 6]);
  expect(miss).toMatch(/query\.labels/);
});

test.runIf(canSeal)("the published server-github, whose host is fixed, records through --upstream", async () => {
  const cases = [
    call("get_issue", {}, { required: ["title"], properties: { title: { const: "Cart is empty" } } }),
    call("add_issue_comment", { body: "On it" }, { required: ["body"], properties: { body: { const: "On it" } } }),
  ];
  const cwd = scratch({ "suite.json": { schemaVersion: 1, id: "github", name: "GitHub", cases } });
  const server = join(import.meta.dirname, "node_modules/@modelcontextprotocol/server-github/dist/index.js");
  const runSuite = async (flag, token) => {
    const standIn = join(import.meta.dirname, "programs/beside-github.mjs");
    const args = [standIn, cli, "test", "suite.json", flag, "s.db", "--", process.execPath, server];
    const env = { ...bareEnvironment(cwd), GITHUB_PERSONAL_ACCESS_TOKEN: token };
    const { status, stdout, stderr } = await runSealed(process.execPath, args, { cwd, env });
    expect(status, stderr).toBe(0);
    return { hits: JSON.parse(stdout), report: stderr };
  };

  const token = newToken();
  const { hits, report } = await runSuite("--record-session", token);
  expect(hits).toEqual([
    `GET /repos/acme/shop/issues/7 Bearer ${token}`,
    `POST /repos/acme/shop/issues/7/comments Bearer ${token}`,
  ]);
  expectNoSecret([token], cwd, [report]);

  expect((await runSuite("--session", newToken())).hits).toEqual([]);
  expect((await runSuite("--session", undefined)).hits).toEqual([]);
});
