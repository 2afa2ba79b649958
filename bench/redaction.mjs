// How fast secrets are removed: `node bench/redaction.mjs`. Times are CPU time, the best of a few runs.
// The hostile rows run at two sizes, since a cost that is linear gives both the same speed.
import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "rolldown";

const MB = 1e6;
const SETTINGS = { redact: [], redactEnv: [], keep: [], showPaths: [], matchHeader: [] };

/** The redactor is not exported, so it is bundled as the package bundles it. */
async function loadRedactor() {
  const folder = mkdtempSync(join(tmpdir(), "offtape-bench-"));
  const file = join(folder, "redactor.cjs");
  const input = join(import.meta.dirname, "../src/redact/redactor.ts");
  await build({ input, platform: "node", output: { file, format: "cjs" } });
  const loaded = createRequire(import.meta.url)(file);
  rmSync(folder, { recursive: true });
  return loaded;
}

const { createRedactor } = await loadRedactor();
const id = (seed) => createHash("sha256").update(String(seed)).digest("base64url");
const KEY = `sk-${id("key")}`;
const list = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const exchange = (body, index = 0) => ({
  startMs: index,
  request: {
    method: "GET",
    url: `https://api.example.test/v1/items/${index}?limit=10`,
    headers: Object.entries({ authorization: `Bearer ${KEY}`, accept: "application/json", "user-agent": "bench" }),
    body: Buffer.alloc(0),
  },
  outcome: {
    kind: "response",
    status: 200,
    atMs: 1,
    headers: Object.entries({ "content-type": "application/json", server: "bench", "x-request-id": id(index) }),
    body: Buffer.from(body),
  },
});

const item = (index) => ({
  id: id(index),
  number: index,
  title: "Fix the order of the columns in the monthly report",
  url: `https://api.example.test/repos/acme/tools/issues/${index}`,
  user: { login: "octo", admin: false },
  labels: ["bug", "reports"],
  created_at: "2026-01-02T03:04:05Z",
});
const PARAGRAPH =
  'The report lists each order with its date, its total and the state that it is in. She said "check".\n';
// Made anew for each row, so that the collector does not walk them while the clock runs.
const items = () => list(60_000, item);

function cpuMs(work, runs) {
  const times = list(runs, () => {
    const before = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  });
  return Math.min(...times);
}

function redactMs(interactions, runs) {
  return cpuMs(() => {
    const redactor = createRedactor(SETTINGS);
    redactor.learnEnvironment({ API_KEY: KEY });
    const { interactions: stored } = redactor.redact(interactions, "salt");
    if (stored.at(-1).outcome.body.includes(KEY)) throw new Error("the key was left in");
  }, runs);
}

const speed = (body, runs = 6) => `${Math.round(body.length / MB / (redactMs([exchange(body)], runs) / 1000))} MB/s`;
const row = (name, ...figures) => console.log(name.padEnd(52), ...figures.map((figure) => figure.padStart(12)));
const json = (value) => JSON.stringify({ value, echo: `bad key ${KEY}` });

row("JSON records", speed(json(items())));
row("JSON records, indented", speed(JSON.stringify([items(), KEY], null, 2)));
row("JSON records, 5,000 distinct secrets", speed(json([items(), list(5000, (n) => ({ token: id(`t${n}`) }))])));
row("JSON prose with escapes in every string", speed(json(list(15_000, () => PARAGRAPH.repeat(10)))));
row("JSON inside a JSON string", speed(json(JSON.stringify(items()))));
row(
  "base64 inside a JSON string",
  speed(json(Buffer.from(list(300_000, id).join(""), "base64url").toString("base64"))),
);

for (const count of [1000, 100_000]) {
  const interactions = list(count, (index) => exchange(JSON.stringify(item(index)), index));
  const ms = redactMs(interactions, count > 1000 ? 2 : 20);
  row(`${count.toLocaleString("en")} small interactions`, `${((ms * 1000) / count).toFixed(1)} µs each`);
}

const masker = createRedactor(SETTINGS);
masker.learnEnvironment({ API_KEY: KEY });
const result = JSON.stringify(item(1));
row("mask, a short text", `${(cpuMs(() => list(20_000, () => masker.mask(result)), 3) / 20).toFixed(1)} µs each`);

row("\nHostile input, repeated to", "0.25 MB", "2 MB");
const HOSTILE = [
  "[",
  "\\",
  "%25",
  '{"token":',
  "token=",
  " token=a",
  "?key=&",
  "<token>",
  "<token><![CDATA[",
  '\\"secret\\":{},',
  "eyJ-",
  "://a:",
  "sk-",
  "a1",
];
for (const unit of HOSTILE) row(unit, ...[0.25, 2].map((size) => speed(unit.repeat((size * MB) / unit.length), 2)));
