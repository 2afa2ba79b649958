// A program that reads pages from an API which echoes its key, and checks on what its recordings leave on disk.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createJsonSessionStore, createSqliteSessionStore } from "offtape";
import { expect } from "vitest";
import { API } from "../support/api.ts";
import { origin } from "../support/origin.ts";
import { cli, scratch } from "../support/run.ts";
import { bounded, fixture } from "./bounds.ts";
import { SECRET } from "./random.ts";

export const STORES = ["tape.json", "tape.db"];
export const PAGES = 20;
const TEXT = "All work and no play. ".repeat(4000);

/** The API answers with the current `edition`, and tells `onPage` of each request. */
export async function pagesApi() {
  const server = await origin(({ url, headers }) => {
    const page = Number(url.split("/").at(-1));
    api.onPage(page);
    return { page, edition: api.edition, echo: headers.authorization, text: TEXT };
  });
  const api = {
    server,
    edition: 0,
    onPage: (_page) => {},
    temporary: scratch(),
    start(mode, path, { enter = [], flags = [], env = {} } = {}) {
      const offtape = [process.execPath, cli, mode, path, "--upstream", `${API}=${server.url}`, ...flags];
      return bounded([...enter, ...offtape, "--", process.execPath, fixture("pages.mjs"), API, String(PAGES)], {
        env: { API_KEY: mode === "record" ? SECRET : undefined, TMPDIR: api.temporary, ...env },
      });
    },
  };
  return api;
}

/** The edition that a session holds, having checked that it holds all of it and nothing else. */
export function editionIn(path, sessionId = "default") {
  const store = (path.endsWith(".db") ? createSqliteSessionStore : createJsonSessionStore)({ path, readOnly: true });
  try {
    const recording = store.read(sessionId);
    const answers = Array.from(recording.interactions(), ({ outcome }) => JSON.parse(outcome.body));
    const [{ edition }] = answers;
    expect(recording.info.status).toBe("completed");
    expect(answers.map((answer) => [answer.page, answer.edition, answer.text === TEXT])).toEqual(
      Array.from({ length: PAGES }, (_, page) => [page, edition, true]),
    );
    return edition;
  } finally {
    store.close();
  }
}

export function filesUnder(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
}

export function expectNoSecretUnder(...folders) {
  expect(folders.flatMap(filesUnder).filter((path) => readFileSync(path).includes(SECRET))).toEqual([]);
}
