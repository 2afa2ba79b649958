// Installs the last commit as users do. Changes that are not committed are not tested.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { root, run, scratch } from "../support/run.ts";
import { canSeal, runSealed } from "../support/sealed.ts";

const SUITE = {
  schemaVersion: 1,
  id: "weather",
  name: "Weather",
  cases: [
    {
      id: "now",
      name: "Now",
      operation: { type: "callTool", tool: "get_weather", input: {} },
      assertions: [{ type: "bodyMatchesSchema", schema: { type: "object", required: ["tempC"] } }],
    },
  ],
};

const folder = scratch({}, afterAll);
const clone = join(folder, "clone");
const sources = { "a tarball": "", "a git URL": `git+${pathToFileURL(clone)}` };

async function succeed(command, args, options) {
  const { status, stdout, stderr } = await run(command, args, options);
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

const npm = (cwd, ...args) => succeed("npm", [...args, "--no-audit", "--no-fund", "--prefer-offline"], { cwd });

async function expectMainJobToRun(bin, cwd) {
  const api = await origin(() => ({ tempC: 21 }));
  const server = ["--", "node", join(import.meta.dirname, "fixtures/server.mjs")];
  const options = { cwd, env: { API_URL: api.url } };
  await succeed(bin, ["test", "suite.json", "--record-session", "weather.session.db", ...server], options);
  await succeed(bin, ["test", "suite.json", "--session", "weather.session.db", ...server], options);
  expect(api.hits).toHaveLength(1);
}

beforeAll(async () => {
  await succeed("git", ["clone", "--quiet", root, clone]);
  await npm(clone, "ci");
  await npm(clone, "pack", "--pack-destination", folder);
  sources["a tarball"] = join(
    folder,
    readdirSync(folder).find((name) => name.endsWith(".tgz")),
  );
});

test.runIf(canSeal)("a fresh clone replays the example with no network", async () => {
  const { status, stdout, stderr } = await runSealed("npm", ["run", "example"], { cwd: clone });
  expect(status, stdout + stderr).toBe(0);
  expect(await succeed("git", ["status", "--porcelain"], { cwd: clone })).toBe("");
});

describe("the tarball", () => {
  const checker = (name) => join(import.meta.dirname, "node_modules/.bin", name);

  test("holds only what users need", async () => {
    const files = (await succeed("tar", ["-tzf", sources["a tarball"]])).trim().split("\n");
    const wanted = /^package\/(package\.json|README\.md|LICENSE|schemas\/.*\.json|dist\/.*\.(m?js|d\.m?ts|py|txt))$/;
    expect(files.filter((file) => !wanted.test(file))).toEqual([]);
    expect(files).toContain("package/dist/THIRD-PARTY-LICENSES.txt");
  });

  test("passes publint", () => succeed(checker("publint"), ["run", sources["a tarball"], "--strict"]));

  test("passes are-the-types-wrong", async () => {
    await succeed(checker("attw"), [sources["a tarball"], "--entrypoints", "."]);
    // Vitest itself cannot be required.
    await succeed(checker("attw"), [sources["a tarball"], "--entrypoints", "vitest", "--profile", "esm-only"]);
  });
});

test.each(Object.keys(sources))("installed into a project from %s, it records and replays a suite", async (source) => {
  const cwd = scratch({ "package.json": {}, "suite.json": SUITE });
  await npm(cwd, "install", "--save-dev", sources[source]);
  await expectMainJobToRun(join(cwd, "node_modules/.bin/offtape"), cwd);
});

// There is no such test for a git URL: with --global, npm builds a git package without its devDependencies.
test("installed globally from a tarball, with no install script run, it records and replays a suite", async () => {
  const cwd = scratch({ "suite.json": SUITE });
  await npm(cwd, "install", "--global", "--prefix", join(cwd, "global"), "--ignore-scripts", sources["a tarball"]);
  await expectMainJobToRun(join(cwd, "global/bin/offtape"), cwd);
});

describe("in a project, the library", () => {
  const USE = `
    withCassette(process.argv[2], { mode: "once" }, async () => (await fetch(process.env.API_URL)).text())
      .then((text) => console.log(text, typeof createSqliteSessionStore, typeof startExternalCoordinator));`;
  const NAMES = "{ createSqliteSessionStore, startExternalCoordinator, withCassette }";
  const TYPED = `
    import ${NAMES} from "offtape";
    export async function main(): Promise<number> {
      const store = createSqliteSessionStore({ path: "a.db", readOnly: true });
      const handle = await startExternalCoordinator({ mode: "replay", sourceSessionId: "default", store });
      const { unusedCount } = await handle.finish("completed");
      // @ts-expect-error There is no such mode.
      await withCassette("a.json", { mode: "rewind" }, async () => {});
      return unusedCount + (await withCassette("a.json", async (tape) => tape.misses.length));
    }`;
  const cwd = scratch(
    {
      "package.json": {},
      "use.mjs": `import ${NAMES} from "offtape";${USE}`,
      "use.cjs": `const ${NAMES} = require("offtape");${USE}`,
      "typed.mts": TYPED,
      "typed.cts": TYPED,
      "fixture.test.mts": `
        import { test } from "offtape/vitest";
        test("reads the weather", async ({ tape, expect }) => {
          await fetch(process.env.API_URL as string);
          expect(tape.interactions).toHaveLength(1);
        });`,
    },
    afterAll,
  );

  const TSC_FLAGS = ["--strict", "--noEmit", "--module", "nodenext", "--types", "node"];
  const typeCheck = (...args) => succeed(join(cwd, "node_modules/.bin/tsc"), [...TSC_FLAGS, ...args], { cwd });

  beforeAll(() =>
    npm(cwd, "install", "--save-dev", sources["a tarball"], "typescript@5", "@types/node@20", "vitest@4"),
  );

  test.each(["use.mjs", "use.cjs"])("records and replays from %s", async (program) => {
    const api = await origin(() => ({ tempC: 21 }));
    const use = () => succeed("node", [program, `${program}.json`], { cwd, env: { API_URL: api.url } });
    expect([await use(), await use()]).toEqual(Array(2).fill('{"tempC":21} function function\n'));
    expect(api.hits).toHaveLength(1);
  });

  test("has a Vitest fixture that records, replays and is typed", async () => {
    const api = await origin(() => ({ tempC: 21 }));
    for (const mode of ["record", "replay"]) {
      await succeed(join(cwd, "node_modules/.bin/vitest"), ["run"], {
        cwd,
        env: { API_URL: api.url, OFFTAPE_MODE: mode },
      });
    }
    expect(api.hits).toHaveLength(1);
    await typeCheck("--skipLibCheck", "fixture.test.mts");
  });

  test("has types that check, with no skipLibCheck, from ESM and CommonJS", async () => {
    await typeCheck("typed.mts", "typed.cts");
  });
});
