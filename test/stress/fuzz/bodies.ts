// Damaged requests and responses, through redaction, both stores, matching, the explanation of a miss, and drift.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { Run } from "../../../src/coordinator/run.ts";
import { resolveSettings } from "../../../src/options/resolve.ts";
import { openStore } from "../../../src/store/open.ts";
import { SECRET } from "../random.ts";
import { damagedBytes, damagedFile } from "./damage.ts";

const VALUE = {
  jsonrpc: "2.0",
  id: 7,
  method: "pay",
  params: { token: SECRET, items: [{ at: 1.5 }], inner: JSON.stringify({ password: "sesame-42", note: SECRET }) },
};
const JSON_TEXT = JSON.stringify(VALUE);
const part = (name, content) => `--b\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${content}\r\n`;

const BODIES = {
  "application/json": JSON_TEXT,
  "application/x-ndjson": `${JSON_TEXT}\n${JSON_TEXT}\n`,
  "text/event-stream": `event: a\ndata: ${JSON_TEXT}\n\ndata: {"delta":{"text":"${SECRET}"}}\n\n`,
  "application/x-www-form-urlencoded": `a=1&a=b+c%20d&client_secret=${SECRET}&json=${encodeURIComponent(JSON_TEXT)}`,
  "multipart/form-data; boundary=b": `${part("password", SECRET)}${part("file", JSON_TEXT)}--b--\r\n`,
  "text/xml": `<?xml version="1.0"?><a key="1"><Password>${SECRET}</Password><![CDATA[x]]><b c='&amp;'/></a>`,
  "text/plain": `see https://me:${SECRET}@api.test/orders/7?sig=abc and ${btoa(`me:${SECRET}`)}`,
  "application/grpc": `\0\0\0\0\x22\n\x20${SECRET}`,
};

const OPTIONS = [{}, { showPaths: "*" }, { ignore: ["body.params.items.*.at", "query.a"], ignorePattern: "\\d+" }];

function messageOf(type, random) {
  const isJson = type === "application/json";
  const body = Buffer.from(isJson ? damagedFile(VALUE, random) : damagedBytes(BODIES[type], random));
  const label = random.below(8) > 0 ? type : random.pick(Object.keys(BODIES));
  return { headers: [["content-type", label]], body };
}

function exchangeOf(type, random) {
  const target = `orders/7?a=1&key=${SECRET}`;
  const written = random.below(4) > 0 ? target : damagedBytes(target, random).subarray(0, 8000);
  const url = new URL(`https://api.test/${written}`).href.split("#")[0];
  const { headers, body } = messageOf(type, random);
  const cut = random.below(body.length);
  const chunks = [cut, body.length - cut].map((size, at) => ({ size, atMs: at * 100 }));
  return {
    request: { method: "POST", url, ...messageOf(type, random) },
    outcome: { kind: "response", status: 200, headers, body, atMs: 1, ...(random.below(2) && { chunks }) },
  };
}

/** A value with one is compared undecoded, so if redaction takes the escape away, the request misses its recording. */
function hasBrokenEscape({ headers, body }) {
  try {
    if (String(headers).includes("urlencoded")) decodeURIComponent(body);
    return false;
  } catch {
    return true;
  }
}

export async function bodies(random) {
  const path = random.pick(["bodies.json", "bodies.db"]);
  const type = random.pick(Object.keys(BODIES));
  const settings = resolveSettings(random.pick(OPTIONS));
  const [recorded, other] = [exchangeOf(type, random), exchangeOf(type, random)];

  async function summaryOf(mode, { request, outcome }) {
    const store = openStore({ path, readOnly: mode !== "record" });
    try {
      const run = new Run({ mode, store, sessionId: "default", settings, recordHint: "" }, { API_KEY: SECRET });
      const decision = run.engine.decide(request);
      if (decision.kind === "forward") run.engine.settle(decision.ticket, outcome);
      const summary = await run.end("completed");
      assert(!JSON.stringify(summary).includes(SECRET), `${mode}: a secret is in the summary`);
      const stored = store.read("default").at(0);
      for (const bytes of [stored.request.body, stored.outcome.body, readFileSync(path)]) {
        assert(!bytes.includes(SECRET), `${mode}: a secret is in the file`);
      }
      return summary;
    } finally {
      store.close();
    }
  }

  rmSync(path, { force: true });
  for (const mode of ["record", "replay", "drift"]) {
    const { passed, misses, drift, problems } = await summaryOf(mode, recorded);
    assert(
      passed || (mode !== "record" && hasBrokenEscape(recorded.request)),
      `${mode} of the same ${type} failed: ${JSON.stringify([...misses, ...drift, ...problems])}`,
    );
  }
  await summaryOf("drift", { ...recorded, outcome: other.outcome });
  await summaryOf("drift", other);
  return (await summaryOf("replay", other)).passed ? "matched" : "missed";
}
