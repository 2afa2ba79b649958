import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../support/run.ts";
import { corporateProxy, fixture, need, RUNTIMES, stage } from "../runtimes.ts";

const REGISTRY = "https://registry.test";
const npmVersion = {
  name: "tool",
  version: "1.0.0",
  bin: { tool: "tool.mjs" },
  dist: { tarball: `${REGISTRY}/tool-1.0.0.tgz` },
};
const PAGES = {
  "/own": ["text/plain", "the program's own call"],
  "/tool": [
    "application/json",
    JSON.stringify({ name: "tool", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": npmVersion } }),
  ],
  "/example.test/tool/@v/list": ["text/plain", "v1.0.0\n"],
  "/example.test/tool/@v/v1.0.0.info": ["application/json", '{"Version":"v1.0.0"}'],
  "/example.test/tool/@v/v1.0.0.mod": ["text/plain", "module example.test/tool\n"],
};

/** Every cache is new, so that each run has to download. */
const environmentIn = (cache) => ({
  HOME: cache,
  TMPDIR: cache,
  XDG_CACHE_HOME: cache,
  UV_DEFAULT_INDEX: `${REGISTRY}/simple`,
  UV_PYTHON: RUNTIMES["python-3.14"],
  PIP_INDEX_URL: `${REGISTRY}/simple`,
  NPM_CONFIG_REGISTRY: `${REGISTRY}/`,
  GOPROXY: REGISTRY,
  GOSUMDB: "off",
  GOFLAGS: "-modcacherw",
});

test.for([
  ["uvx", "tool"],
  ["uv", "run --no-project --with tool tool"],
  ["pipx", "run tool"],
  ["go", "run example.test/tool@v1.0.0"],
  ["bunx", "--bun tool"],
  ["deno", `run --allow-net --allow-import ${REGISTRY}/tool.mjs`],
  ["deno", "run --allow-net npm:tool"],
])("%s %s downloads live, and the program's call to the same host is replayed", async ([launcher, args], context) => {
  const command = [need(context, launcher), ...args.split(" ")];
  const { api, folder, wrap } = await stage(({ url }, response) => {
    if (url.startsWith("/simple/")) {
      const wheel = readdirSync(folder).find((name) => name.startsWith(`${basename(url)}-`) && name.endsWith(".whl"));
      return void response.writeHead(200, { "content-type": "text/html" }).end(`<a href="/${wheel}">${wheel}</a>`);
    }
    const file = join(folder, basename(url));
    const type = url.endsWith(".mjs") ? "text/javascript" : "application/octet-stream";
    const page = PAGES[url] ?? (url.includes(".") && existsSync(file) ? [type, readFileSync(file)] : undefined);
    response.writeHead(page ? 200 : 404, { "content-type": page?.[0] ?? "text/plain" }).end(page?.[1]);
  });
  await run(need(context, "python-3.14"), [fixture("make_packages.py")], { cwd: folder });
  // It leads every name to the stand-in.
  const proxy = await corporateProxy(api.port);

  for (const mode of ["record", "replay"]) {
    const before = api.hits.length;
    mkdirSync(join(folder, mode));
    const env = {
      ...environmentIn(join(folder, mode)),
      HTTPS_PROXY: proxy.url,
      PATH: `${dirname(command[0])}:${process.env.PATH}`,
    };
    const { status, stdout, stderr } = await wrap(mode, command, { flags: [], env });
    expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: "the program's own call\n" });
    expect(stderr).toMatch(/launcher.*registry\.test/);
    expect(api.hits.slice(before).some(({ url }) => /\.(whl|zip|tgz|mjs)$/.test(url))).toBe(true);
  }
  expect(api.hits.filter(({ url }) => url === "/own")).toHaveLength(1);
  expect(JSON.parse(readFileSync(join(folder, "tape.json"), "utf8")).interactions).toHaveLength(1);
});
