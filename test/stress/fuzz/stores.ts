// Damaged recordings, through every command that reads one.
import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { withCassette } from "offtape";
import { convert } from "../../../src/convert/convert.ts";
import { diffRecordings } from "../../../src/drift/diff.ts";
import { resolveSettings } from "../../../src/options/resolve.ts";
import { plain } from "../../../src/report/terminal.ts";
import { openStore, requireRecording } from "../../../src/store/open.ts";
import { detailLines } from "../../../src/view/detail.ts";
import { entryOf, rowOf } from "../../../src/view/entry.ts";
import { inspect } from "../../../src/view/inspect.ts";
import { SECRET } from "../random.ts";
import { damagedBytes, damagedFile, damagedValue, oddValue } from "./damage.ts";
import { verdictOn } from "./verdict.ts";

const URL = "https://api.test/orders?page=1";
const settings = resolveSettings();
const get = { method: "GET", url: URL, headers: [["accept", "*/*"]] };

const CASSETTE = {
  version: 1,
  recordedAt: "2026-01-02T03:04:05.000Z",
  salt: "5f1c0a7be2d94c36",
  secretVariables: { SHOP_KEY: "text" },
  addresses: { "api.test": ["192.0.2.1"] },
  interactions: [
    {
      case: "list",
      startMs: 1,
      request: get,
      response: {
        status: 201,
        statusText: "Made",
        atMs: 2,
        headers: [["content-length", "9"]],
        json: { token: SECRET, items: [1.5] },
        layout: { indent: 2 },
      },
    },
    {
      request: get,
      response: {
        headers: { "content-encoding": "gzip", "set-cookie": ["a=1", "b=2"] },
        interim: [{ status: 103, headers: [["link", "</a>"]] }],
        chunks: [{ text: "data: 1\n\n" }, { atMs: 5, base64: "AAEC" }],
        trailers: [["grpc-status", "0"]],
      },
    },
    { request: get, response: { text: "cut", end: { code: "ECONNRESET", message: "reset" } } },
    { request: get, error: { code: "ENOTFOUND", message: "no such host", atMs: 1 } },
    {
      request: { url: "wss://api.test/<redacted>", pathDigests: ["*"], credentials: { auth: "[redacted]" }, text: "a" },
      response: { status: 101, pathMarker: "<path>", frames: [{ from: "client", kind: "close", code: 1000 }] },
    },
  ],
};

export const converted = (input, output) =>
  convert({ input, output, force: true, settings, watch: (_, items) => items });

function original(name) {
  if (!existsSync(name)) {
    writeFileSync("written.json", JSON.stringify(CASSETTE));
    converted("written.json", name);
  }
  return name;
}

const CLIENTS = [
  async (signal) => (await fetch(URL, { signal })).arrayBuffer(),
  async (signal) => buffer((await once(request(URL, { signal }).end(), "response"))[0]),
];

async function replay(path, random) {
  const calls = async () => {
    // A damaged recording may rightly fail a call or leave it waiting. A call too many makes a miss to explain.
    const giveUp = new AbortController();
    const made = CASSETTE.interactions.map(() => random.pick(CLIENTS)(giveUp.signal));
    await Promise.race([Promise.allSettled(made), setTimeout(200)]);
    giveUp.abort();
  };
  await withCassette(path, { clock: random.pick(["real", "recorded"]) }, calls).catch((error) => {
    if (error.name !== "CassetteError") throw error;
  });
}

/** Shows, checks, compares, converts and replays a recording. */
export async function useEveryWay(path, random) {
  const [store, other] = [path, original("original.json")].map((one) => openStore({ path: one, readOnly: true }));
  try {
    const recording = requireRecording(store, "default");
    for (const interaction of recording.interactions()) {
      const entry = entryOf(rowOf("default", 1, interaction), interaction);
      assert([...detailLines(entry, { paint: plain, stable: false })].length > 0);
    }
    inspect(store, settings);
    diffRecordings(requireRecording(other, "default"), recording, { settings, structureOnly: false });
  } finally {
    store.close();
    other.close();
  }
  const copy = random.pick(["copy.har", "copy.json", "copy.db"]);
  rmSync(copy, { force: true });
  converted(path, copy);
  // What offtape has written, it must be able to read.
  if (copy !== "copy.har") assert.doesNotThrow(() => converted(copy, "copy.har"));
  await replay(path, random);
}

export function cassettes(random) {
  writeFileSync("input.json", damagedFile(CASSETTE, random));
  return verdictOn("input.json", () => useEveryWay("input.json", random));
}

/** As someone might in the `sqlite3` shell. */
function editCell(path, random) {
  const database = new DatabaseSync(path);
  const table = random.pick(["sessions", "requests", "outcomes", "outcomes"]);
  const { at, ...row } = random.pick(database.prepare(`SELECT rowid AS at, * FROM ${table}`).all());
  const [column, old] = random.pick(Object.entries(row).filter(([name]) => name !== "id" || table === "sessions"));
  const value = /^[[{]/.test(old) && column !== "body" ? damagedValue(JSON.parse(old), random) : oddValue(random);
  const cell = typeof value === "string" || typeof value === "number" ? value : JSON.stringify(value);
  database.prepare(`UPDATE ${table} SET ${column} = ? WHERE rowid = ?`).run(cell, at);
  database.close();
}

/** Most of a small database is empty, so this keeps to the parts that are not. */
function overwriteBytes(path, random) {
  const bytes = readFileSync(path);
  const used = [...bytes.keys()].filter((at) => bytes[at] !== 0);
  for (let edits = 1 + random.below(3); edits > 0; edits--) bytes[random.pick(used)] = random.below(256);
  writeFileSync(path, random.below(5) > 0 ? bytes : damagedBytes(bytes, random));
}

export function databases(random) {
  copyFileSync(original("original.db"), "input.db");
  random.pick([editCell, overwriteBytes])("input.db", random);
  return verdictOn("input.db", () => useEveryWay("input.db", random));
}
