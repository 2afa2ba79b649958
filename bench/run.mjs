// `npm run bench` runs every section, and `npm run bench -- NAME...` only those. ROUNDS sets the runs for a median.
import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { child, recording, replaying, scale } from "./peers.mjs";
import { proxy } from "./proxy.mjs";
import { runner } from "./runner.mjs";
import { startUp } from "./start-up.mjs";
import { NOCK, UNDICI } from "./versions.mjs";

const SECTIONS = { replay: replaying, record: recording, child, scale, "start-up": startUp, runner, proxy };

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
const unknown = wanted.find((name) => !(name in SECTIONS));
if (unknown) throw new Error(`No section "${unknown}". There are: ${Object.keys(SECTIONS).join(", ")}.`);

console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0].model}`);
const versionOf = (name) =>
  JSON.parse(readFileSync(new URL(`node_modules/${name}/package.json`, import.meta.url))).version;
console.log(`nock ${versionOf(NOCK)}, undici ${versionOf(UNDICI)}, Polly.js ${versionOf("@pollyjs/core")}`);
for (const name of wanted) await SECTIONS[name]();
