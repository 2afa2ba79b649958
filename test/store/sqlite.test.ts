import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { sessionOf } from "../../src/interaction/recording.ts";
import { openStore } from "../../src/store/open.ts";
import { saveSession } from "../../src/store/save.ts";
import { root, run, scratch } from "../support/run.ts";
import { call, put, session } from "./sessions.ts";

const recorded = session([call("/a", '{"id":1}'), call("/b", [0, 255]), call("/c", "")]);

/** A store whose file was recorded, and then changed by another SQLite client. */
function edited(sql) {
  const store = openStore({ path: join(scratch(), "s.db") });
  onTestFinished(() => store.close());
  put(store, recorded);
  const database = new DatabaseSync(store.path);
  database.exec(sql);
  database.close();
  return store;
}

test("any SQLite client can query it, with text as text", () => {
  const database = new DatabaseSync(edited("").path);
  onTestFinished(() => database.close());
  const sql = "SELECT number, url, typeof(response_body) AS type FROM interactions WHERE session = 'default'";
  expect(database.prepare(sql).all()).toEqual([
    { number: 1, url: "https://api.test/a", type: "text" },
    { number: 2, url: "https://api.test/b", type: "blob" },
    { number: 3, url: "https://api.test/c", type: "null" },
  ]);
  expect(database.prepare("PRAGMA integrity_check").get()).toEqual({ integrity_check: "ok" });
});

test("an edited body is read, and a file left in WAL mode gets no side files", () => {
  const store = edited("PRAGMA journal_mode = WAL; UPDATE outcomes SET body = 'edited' WHERE id = 1");
  expect(String(store.read("default").at(0).outcome.body)).toBe("edited");
  expect(readdirSync(dirname(store.path))).toEqual(["s.db"]);
});

test("changes that another client has not settled are neither missed nor overwritten", () => {
  const store = edited("PRAGMA journal_mode = WAL");
  const database = new DatabaseSync(store.path);
  onTestFinished(() => database.close());
  database.exec("UPDATE outcomes SET status = 500");
  expect(() => store.claim("default")).toThrow(/s\.db: another program has unfinished changes/);
});

test.each([
  ["UPDATE outcomes SET headers = '[1]' WHERE id = 2", "invalid headers"],
  ["UPDATE requests SET url = 'orders/1' WHERE id = 2", "invalid url"],
  ["UPDATE requests SET method = 'GET /' WHERE id = 2", "invalid method"],
  ["UPDATE outcomes SET status = 200.5 WHERE id = 2", "invalid status"],
  ["UPDATE outcomes SET status = 'ok' WHERE id = 2", "invalid status"],
  [`UPDATE outcomes SET details = '{"chunks":[{"size":9,"atMs":0}]}' WHERE id = 2`, "invalid chunk sizes"],
  ["UPDATE requests SET details = '{oops' WHERE id = 2", "invalid details"],
  ["DELETE FROM requests WHERE id = 2", "its row is missing"],
])("after %s the row is named, and recording again mends it", (sql, cause) => {
  const store = edited(sql);
  const message = `${store.path}: interaction 2 of session "default" is damaged (${cause})`;
  expect(() => store.read("default").at(1)).toThrow(message);
  expect(() => sessionOf(store.read("default"))).toThrow(message);
  saveSession(store, store.claim("default"), recorded);
  expect(sessionOf(store.read("default"))).toEqual(recorded);
});

test("closing lets go of the file at once, even in the middle of a listing or after a damaged row", () => {
  const handles = () => readdirSync("/dev/fd").length;
  const store = edited("UPDATE outcomes SET status = 0 WHERE id = 2");
  const before = handles();
  const recording = store.read("default");
  recording.calls()[Symbol.iterator]().next();
  expect(() => recording.at(1)).toThrow("damaged");
  put(store, recorded);
  store.close();
  expect(handles()).toBe(before);
  expect(() => recording.at(0)).toThrow("the store is closed");
});

test("a damaged list of tables is named as damage", () => {
  const { path } = edited("");
  writeFileSync(path, readFileSync(path).fill(0xff, 100, 200));
  expect(() => openStore({ path }).read("default")).toThrow(`${path}: it is damaged`);
});

test("listing the calls reads no outcome", () => {
  const recording = edited("DELETE FROM outcomes").read("default");
  expect([...recording.calls()]).toEqual(recorded.interactions.map(({ request }) => ({ request })));
});

test.each([
  ["PRAGMA user_version = 2", /a newer offtape wrote it/],
  ["PRAGMA application_id = 0", /another program's SQLite database/],
  ["DROP TABLE sessions", /it is damaged \(.*no such table/],
])("after %s the file is refused and left alone", (sql, cause) => {
  const store = edited(sql);
  const before = readFileSync(store.path);
  expect(() => store.claim("default")).toThrow(cause);
  expect(readFileSync(store.path).equals(before)).toBe(true);
});

test("SQLite is loaded only for a SQLite file, and without a warning", async () => {
  const code = `const offtape = require(${JSON.stringify(root)});
    const isLoaded = () => Object.keys(require.cache).some((file) => file.includes("photostructure"));
    offtape.createJsonSessionStore({ path: "c.json" }).read("default");
    console.log(isLoaded());
    offtape.createSqliteSessionStore({ path: ${JSON.stringify(edited("").path)} }).read("default");
    console.log(isLoaded());`;
  const cwd = scratch({ "c.json": { version: 1, interactions: [] } });
  expect(await run(process.execPath, ["-e", code], { cwd })).toMatchObject({ stdout: "false\ntrue\n", stderr: "" });
});
