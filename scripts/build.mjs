// Bundles src/ into dist/. The output is CommonJS because it starts faster than ESM and loads under Jest.
// Packages in `dependencies` stay external; any other package that src/ imports is bundled, with its licence.
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { pageConstants } from "./page.mjs";

process.chdir(join(import.meta.dirname, ".."));
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const installed = [manifest.name, ...Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })];
const page = await pageConstants();

const bundle = (input, output = {}) =>
  build({
    input,
    platform: "node",
    resolve: { alias: { "@modelcontextprotocol/client/_shims": join(process.cwd(), "src/mcp/client/shims.ts") } },
    external: (id) => installed.some((name) => id === name || id.startsWith(`${name}/`)),
    transform: {
      target: "node20.19",
      define: { "process.env.OFFTAPE_BUILD_VERSION": JSON.stringify(manifest.version), ...page },
      // Under jsdom these globals are a browser's lookalikes, or missing.
      inject: { URL: ["node:url", "URL"], TextDecoder: ["node:util", "TextDecoder"] },
    },
    output: { dir: "dist", format: "cjs", dynamicImportInCjs: false, comments: false, ...output },
  });

/** These and all that they import make one chunk, since loading a file costs about as much as 10 KB of code in it. */
const NEEDED_TO_REPLAY =
  /src.(coordinator.run|store.open|options.resolve|report.summary|capture.socket.lazy-server)\.ts$/;

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
}

rmSync("dist", { recursive: true, force: true });
const bundles = await Promise.all([
  bundle(
    { index: "src/index.ts", cli: "src/cli/main.ts", "door-thread": "src/capture/socket/door-thread-main.ts" },
    { codeSplitting: { groups: [{ name: "replay", test: NEEDED_TO_REPLAY }] } },
  ),
  // One file, since every wrapped process loads it.
  bundle({ preload: "src/capture/node/preload.ts" }),
  bundle({ "namespace-keeper": "src/capture/isolate/keeper.ts" }),
  // Vitest loads only as ESM. This entry shares the library's one copy of the patches.
  bundle({ vitest: "src/vitest.mts" }, { format: "esm", entryFileNames: "[name].mjs" }),
]);
chmodSync("dist/cli.js", 0o755);
cpSync("src/capture/python", "dist/python", { recursive: true });

const moduleIds = bundles.flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds ?? []));
const folders = new Set(moduleIds.flatMap((id) => id.match(/^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/)?.[0] ?? []));
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", [...folders].sort().map(licenceOf).join("\n\n"));
