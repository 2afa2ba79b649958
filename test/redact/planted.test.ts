import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { offtape, scratch } from "../support/run.ts";
import { ENCODINGS, NAMED, SPELLINGS, UNNAMED } from "./fixtures/places.mjs";
import { random } from "./support.ts";

const seed = Number(process.env.SEED ?? 3);
const client = join(import.meta.dirname, "fixtures/client.mjs");
const keyOf = (table) => fc.constantFrom(...Object.keys(table));
const punctuation = fc.string({ unit: fc.constantFrom(..."/+=&%\"'\\<>:;,.?#!*(){}[]$@~ -_"), maxLength: 4 });

const plan = fc.sample(
  fc.record({
    source: fc.constantFrom("environment", "program", "response"),
    named: keyOf(NAMED),
    unnamed: keyOf(UNNAMED),
    middle: punctuation,
    encoding: keyOf(ENCODINGS),
    spellings: fc.array(keyOf(SPELLINGS), { maxLength: 3 }),
    delivery: fc.constantFrom("body", "gzip", "chunks", "header", "event"),
  }),
  { seed, numRuns: 120, unbiased: true },
);

/** Each secret has two random halves, either of which gives a leak away, however the middle is escaped. */
const halvesOf = (run, index) => [0, 1].map((half) => random([seed, run, index, half], 16 + (index % 5)).slice(4));
const secretsOf = (run) => plan.map(({ middle }, index) => halvesOf(run, index).join(middle));
const variablesOf = (secrets) =>
  Object.fromEntries(
    plan.flatMap(({ source }, index) => (source === "environment" ? [[`S${index}_KEY`, secrets[index]]] : [])),
  );

const inBase64 = (text) =>
  [0, 1, 2].map((offset) =>
    Buffer.from("#".repeat(offset) + text)
      .toString("base64")
      .slice(4, -4),
  );
const telltales = ["live", "other"].flatMap((run) =>
  plan.flatMap((_, index) =>
    halvesOf(run, index).flatMap((half) => [half, ...inBase64(half)].map((text) => ({ text, index }))),
  ),
);

function answer(secrets, { url }, response) {
  const [, index, step] = url.split(/[/?]/);
  const { encoding, spellings, delivery } = plan[index];
  if (step !== "echo") return step === "login" ? { access_token: secrets[index] } : {};
  const echo = spellings.reduce(
    (text, name) => SPELLINGS[name](text),
    `bad key ${ENCODINGS[encoding](secrets[index])} here`,
  );
  response.statusCode = 401;
  if (delivery === "header") response.setHeader("x-error", echo).end();
  else if (delivery === "gzip") response.setHeader("content-encoding", "gzip").end(gzipSync(echo));
  else if (delivery === "event") response.setHeader("content-type", "text/event-stream").end(`data: ${echo}\n\n`);
  else if (delivery === "body") response.end(echo);
  else response.write(echo.slice(0, 15), () => setImmediate(() => response.end(echo.slice(15))));
}

test.each(["tape.json", "tape.db"])("no planted secret is in %s or any report, and replay needs none", async (file) => {
  const [live, other] = [secretsOf("live"), secretsOf("other")];
  const server = await origin((hit, response) => answer(live, hit, response));
  const inputs = scratch({ "plan.json": plan, "live.json": live, "other.json": other });
  const folder = scratch();
  const wrap = (command, secrets, env, ...flags) =>
    offtape(
      [command, file, ...flags, "--", process.execPath, client, join(inputs, "plan.json"), join(inputs, secrets)],
      { cwd: folder, env },
    );

  const recorded = await wrap("record", "live.json", variablesOf(live), "--upstream", `http://api.test=${server.url}`);
  expect(recorded, recorded.stderr).toMatchObject({ status: 0, stdout: expect.stringMatching(/^401(,401|,200)+\n$/) });
  const hits = server.hits.length;
  const passing = await Promise.all([
    wrap("replay", "other.json", variablesOf(other)),
    wrap("replay", "other.json", {}),
    offtape(["check", file], { cwd: folder, env: variablesOf(live) }),
    offtape(["show", file, "--json"], { cwd: folder }),
  ]);
  for (const result of passing) expect(result.status, result.stdout + result.stderr).toBe(0);
  for (const { stdout } of passing.slice(0, 2)) expect(stdout).toBe(recorded.stdout);
  expect(server.hits).toHaveLength(hits);

  // No stored request has this header, so every call is a miss, and is reported.
  const missing = await wrap("replay", "live.json", variablesOf(live), "--match-header", "user-agent");
  expect(missing.stderr).toContain("header.user-agent");

  const files = readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"));
  const written = [...files, ...[recorded, missing, ...passing].flatMap(({ stdout, stderr }) => [stdout, stderr])].join(
    "\n",
  );
  expect(telltales.filter(({ text }) => written.includes(text)).map(({ index }) => plan[index])).toEqual([]);
});
