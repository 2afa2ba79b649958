import { join } from "node:path";
import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { root, run } from "../support/run.ts";
import { project } from "./harness.ts";

/** One file's tests. The agent is global, so a socket pooled by one file is there for the next. */
const suite = (name, { head, fakeTimers, hasFetch = true }) => `
${head}
const url = process.env.ORIGIN + "/${name}";
const read = () => new Promise((resolve, reject) => get(url, (response) => response.on("data", (data) => resolve(String(data)))).on("error", reject));

test("replays, under fake timers too", () => withCassette("${name}.json", async () => {
  assert.equal(await read(), "/${name}");
  const restore = (${fakeTimers})();
  assert.equal(await read(), "/${name}");
  ${hasFetch ? `assert.equal(await (await fetch(url)).text(), "/${name}");` : ""}
  restore();
  const code = "fetch(process.argv[1]).then((r) => r.text()).then(console.log)";
  const { stdout } = await promisify(execFile)(process.execPath, ["-e", code, url]);
  assert.equal(stdout, "/${name}\\n");
}));

test("is live again afterwards", async () => {
  await new Promise((resolve) => get(process.env.ORIGIN + "/live", (response) => response.resume().on("end", resolve)));
});
`;

const NAMES = {
  withCassette: "offtape",
  get: "node:http",
  execFile: "node:child_process",
  promisify: "node:util",
  strict: "node:assert",
};
const imports = (line) => `${Object.entries(NAMES).map(line).join("\n")}\nconst assert = strict;`;
const esm = imports(([name, from]) => `import { ${name} } from "${from}";`);
const commonJs = imports(([name, from]) => `const { ${name} } = require("${from}");`);

const jest = { head: commonJs, fakeTimers: "() => (jest.useFakeTimers(), jest.useRealTimers)" };
const vitest = {
  head: `import { test, vi } from "vitest";${esm}`,
  fakeTimers: "() => (vi.useFakeTimers(), vi.useRealTimers)",
};

const RUNNERS = {
  "node:test": {
    args: ["--test", "a.test.mjs"],
    files: {
      "a.test.mjs": suite("a", {
        head: `import { mock, test } from "node:test";${esm}`,
        fakeTimers: "() => (mock.timers.enable(), () => mock.timers.reset())",
      }),
    },
  },
  "Vitest in threads": {
    args: [join(root, "node_modules/vitest/vitest.mjs"), "run", "--pool=threads"],
    files: {
      "a.test.mjs": suite("a", vitest),
      "vitest.config.mjs": "export default { test: { testTimeout: 30000, server: { deps: { external: [/dist/] } } } }",
    },
  },
  "Jest, with two files in one process and jsdom": {
    args: [join(root, "node_modules/jest/bin/jest.js"), "--runInBand", "--no-cache", "--no-watchman"],
    files: {
      "a.test.js": suite("a", jest),
      "b.test.js": suite("b", { ...jest, head: `/** @jest-environment jsdom */${commonJs}`, hasFetch: false }),
      "package.json": { jest: { transform: {}, testTimeout: 30000 } },
    },
  },
};

test.for(Object.keys(RUNNERS))("cassettes record and replay under %s", async (runner) => {
  const { args, files } = RUNNERS[runner];
  const server = await origin(({ url }, response) => void response.end(url));
  const cwd = project(files, ["vitest", "jest-environment-jsdom"]);
  const runTests = (mode) => run(process.execPath, args, { cwd, env: { ORIGIN: server.url, OFFTAPE_MODE: mode } });

  const recorded = await runTests("record");
  expect(recorded.status, recorded.stdout + recorded.stderr).toBe(0);
  const live = server.hits.splice(0).filter(({ url }) => url === "/live");
  const replayed = await runTests("replay");
  expect(replayed.status, replayed.stdout + replayed.stderr).toBe(0);
  expect(live.length).toBeGreaterThan(0);
  expect(server.hits.map(({ url }) => url)).toEqual(live.map(({ url }) => url));
});
