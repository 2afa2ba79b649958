import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import harSchemas from "har-schema";
import { expect, test } from "vitest";
import { sessionOf } from "../../src/interaction/recording.ts";
import { openStore } from "../../src/store/open.ts";
import { anySession, call, put, session } from "../store/sessions.ts";
import { examplesIn } from "../support/docs.ts";
import { offtape, scratch } from "../support/run.ts";
import { wrapped } from "./replay.ts";

function folderWith(name, ...sessions) {
  const cwd = scratch();
  const store = openStore({ path: join(cwd, name) });
  for (const written of sessions) put(store, written);
  store.close();
  return cwd;
}

function sessionsIn(...path) {
  const store = openStore({ path: join(...path) });
  const sessions = store.sessionIds().map((id) => sessionOf(store.read(id)));
  store.close();
  return sessions;
}

const two = [session([call("/a")]), session([call("/b"), call("/c")], { id: "second", status: "failed" })];

test("every session is converted, or the one that is named", async () => {
  const cwd = folderWith("in.db", ...two);
  const [all] = await Promise.all([
    offtape(["convert", "in.db", "new folder/all.json"], { cwd }),
    offtape(["convert", "in.db", "one.sqlite", "--session-id", "second"], { cwd }),
  ]);
  expect(all).toMatchObject({ status: 0, stdout: "Wrote 3 interactions in 2 sessions to new folder/all.json.\n" });
  expect(sessionsIn(cwd, "new folder/all.json")).toEqual(two);
  expect(sessionsIn(cwd, "one.sqlite")).toEqual([two[1]]);
});

test("an existing output needs --force, which replaces all of it", async () => {
  const cwd = folderWith("out.db", ...two);
  put(openStore({ path: join(cwd, "in.json") }), session([call("/new")]));
  const refused = await offtape(["convert", "in.json", "out.db"], { cwd });
  expect(refused).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("out.db: it already exists. Add --force"),
  });
  expect(sessionsIn(cwd, "out.db")).toEqual(two);
  await offtape(["convert", "in.json", "out.db", "--force"], { cwd });
  expect(sessionsIn(cwd, "out.db")).toEqual([session([call("/new")])]);
});

test("mistakes exit 2 with the cause, and change nothing", async () => {
  const files = {
    "in.json": { version: 1, interactions: [] },
    "bad.json": { version: 1, interactions: [1] },
    "package.json": {},
  };
  const cwd = scratch(files);
  const mistakes = [
    [["missing.yaml", "out.db"], "missing.yaml: no such file"],
    [[".", "out.db"], ".: it is a folder"],
    [["in.json", "out.txt"], "out.txt: end the output's name in"],
    [["in.json", "./in.json", "--force"], "it is also the input"],
    [["in.json", "package.json", "--force"], "package.json: it is not an offtape cassette"],
    [["in.json", "out.db", "--session-id", "x"], 'no session "x"'],
    [["bad.json", "out.db"], "interactions[0]: expected an object"],
  ];
  const results = await Promise.all(mistakes.map(([words]) => offtape(["convert", ...words], { cwd })));
  expect(results).toMatchObject(mistakes.map(([, cause]) => ({ status: 2, stderr: expect.stringContaining(cause) })));
  expect(readdirSync(cwd).sort()).toEqual(Object.keys(files).sort());
});

test("an exported HAR fits the HAR 1.2 schema, and says what it lacks", async () => {
  const interactions = fc.sample(anySession, { seed: 2, numRuns: 8 }).flatMap((one) => one.interactions);
  const cwd = folderWith("in.db", session(interactions), two[1]);
  const { stdout } = await offtape(["convert", "in.db", "out.har"], { cwd });
  expect(stdout).toMatch(/Not carried over:\n {2}the session "second".*hidden paths stay hidden/s);

  const { har: top, ...parts } = structuredClone(harSchemas);
  const validator = new Validator(top, "7");
  for (const part of Object.values(parts)) validator.addSchema(part);
  const exported = JSON.parse(readFileSync(join(cwd, "out.har"), "utf8"));
  expect(exported.log.entries).toHaveLength(interactions.length);
  expect(validator.validate(exported).errors).toEqual([]);
  delete exported.log.entries[0].response.content;
  expect(validator.validate(exported).valid).toBe(false);
});

test("bodies and errors survive a trip through HAR", async () => {
  const upload = call("/a", [0, 255], { request: { method: "PUT", body: Buffer.from([255, 0]) } });
  const refused = { ...call("/b"), outcome: { kind: "error", code: "ECONNREFUSED", message: "no", atMs: 1 } };
  const cwd = folderWith("in.db", session([upload, refused]));
  await offtape(["convert", "in.db", "out.har"], { cwd });
  await offtape(["convert", "out.har", "back.db", "--show-paths", "*"], { cwd });
  expect(sessionsIn(cwd, "back.db")[0].interactions).toMatchObject([upload, { outcome: { code: "ECONNREFUSED" } }]);
});

test("the manual's hand-written cassette replays, and its query runs", async () => {
  const example = (language) => examplesIn("docs/files.md", language)[0];
  const cwd = scratch({ "mock.json": example("json") });
  const api = "https://api.example.test/v1";
  const result = await wrapped("replay", "mock.json", cwd, [
    { url: `${api}/orders/1` },
    { url: `${api}/refunds`, method: "POST", body: '{"note":"any text","order":1}' },
    { url: `${api}/events` },
    { url: "https://down.example.test/" },
  ]);
  expect(result.status, result.stderr).toBe(0);
  expect(result.answers).toMatchObject([
    { status: 200, headers: { "content-type": "application/json" }, body: '{"id":1,"total":1200}' },
    { status: 429, headers: { "retry-after": "1" }, body: "Slow down" },
    { body: "data: 1\n\ndata: 2\n\n" },
    { error: "ECONNREFUSED" },
  ]);

  await offtape(["convert", "mock.json", "mock.db"], { cwd });
  const database = new DatabaseSync(join(cwd, "mock.db"));
  expect(database.prepare(example("sql")).all()).toMatchObject([{ number: 1, id: 1 }]);
  database.close();
});
