import { readdirSync, rmSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/run.ts";
import { SEED, scaled } from "./bounds.ts";
import { editionIn, expectNoSecretUnder, filesUnder, PAGES, pagesApi, STORES } from "./pages.ts";
import { randomFor } from "./random.ts";

const KILLS = scaled(100);

/** Saving is a small part of a run, so each kill is aimed: at a random time between one of these events and the next. */
const EVENTS = ["started", "first page", "last page", "draft written to", "file replaced", "ended"];
const AIMS = [0, 1, 1, 2, 2, 3, 3, 3, 3, 4];

/** The least number of kills of each kind, judged by what they left behind. */
const QUOTAS = { "while recording": KILLS / 10, "with a draft on disk": KILLS / 5, "after replacing": KILLS / 20 };

/** Records a new edition, and tells `onEvent` of each event as it is first seen. */
async function recordWatched(api, folder, name, onEvent = (_event, _kill) => {}) {
  const times = [];
  const watchers = [];
  const note = (event) => {
    const at = EVENTS.indexOf(event);
    if (times[at] !== undefined) return;
    times[at] = performance.now();
    onEvent(at, kill);
  };
  api.edition++;
  api.onPage = (page) => {
    if (page === PAGES - 1) note("last page");
    if (page !== 0) return;
    watchers.push(
      watch(join(folder, `.${name}.lock`), (kind) => kind === "change" && note("draft written to")),
      watch(folder, (_, changed) => changed === name && note("file replaced")),
    );
    note("first page");
  };
  const { result, kill } = api.start("record", join(folder, name));
  note("started");
  const ended = await result;
  note("ended");
  api.onPage = () => {};
  for (const watcher of watchers) watcher.close();
  return { ...ended, times };
}

test.each(STORES)(`kill -9 at ${KILLS} moments leaves the old or the new %s, whole`, async (name) => {
  const random = randomFor(SEED, name);
  const [api, folder] = [await pagesApi(), scratch()];
  const path = join(folder, name);
  expect(await api.start("record", path, { flags: ["--session-id", "other"] }).result).toMatchObject({ status: 0 });
  const first = await recordWatched(api, folder, name);
  expect(first).toMatchObject({ status: 0 });
  const spans = EVENTS.map((_, at) => first.times[at + 1] - first.times[at] || 0);

  const counts = { runs: 0, kills: 0, "while recording": 0, "with a draft on disk": 0, "after replacing": 0 };
  const isEnough = () => counts.kills >= KILLS && Object.entries(QUOTAS).every(([kind, n]) => counts[kind] >= n);
  let edition = api.edition;
  // On a busy machine more kills land late, so it takes more runs to fill the quotas.
  for (; !isEnough() && counts.runs < 5 * KILLS + 50; counts.runs++) {
    const [aim, share] = [random.pick(AIMS), random.fraction()];
    const before = filesUnder(folder);
    let timer: NodeJS.Timeout;
    const { times, ...ended } = await recordWatched(api, folder, name, (at, kill) => {
      if (at === aim) timer = setTimeout(kill, share * spans[aim]);
    });
    clearTimeout(timer);
    // A span that is too long aims past its end.
    for (const at of spans.keys()) if (times[at + 1] - times[at] < spans[at]) spans[at] = times[at + 1] - times[at];

    // Nothing was tidied after the last kill, and this run must not have minded.
    if (ended.signal !== "SIGKILL") expect(ended).toMatchObject({ status: 0 });
    const [now, isKilled] = [editionIn(path), ended.signal === "SIGKILL"];
    expect(isKilled ? [edition, api.edition] : [api.edition]).toContain(now);
    expect(editionIn(path, "other")).toBe(0);
    expectNoSecretUnder(folder, api.temporary);
    const left = filesUnder(folder).filter((file) => !before.includes(file));
    if (isKilled) {
      counts.kills++;
      if (now !== edition) counts["after replacing"]++;
      else if (left.some((file) => statSync(file).size > 0)) counts["with a draft on disk"]++;
      else if (times[1] && !times[2]) counts["while recording"]++;
    }
    edition = now;
    for (const entry of readdirSync(api.temporary)) rmSync(join(api.temporary, entry), { recursive: true });
  }
  console.log(name, JSON.stringify(counts));
  expect(isEnough(), JSON.stringify(counts)).toBe(true);

  expect(await recordWatched(api, folder, name)).toMatchObject({ status: 0 });
  expect(readdirSync(folder)).toEqual([name]);
  expect(await api.start("replay", path).result).toMatchObject({ status: 0, stdout: `${api.edition}\n` });
});
