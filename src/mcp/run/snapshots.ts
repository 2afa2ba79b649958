import { existsSync } from "node:fs";
import * as v from "valibot";
import { readJson } from "../../input/read.ts";
import { validate } from "../../input/validate.ts";
import { REDACTED } from "../../interaction/placeholders.ts";
import { fitsPattern, hasWildcard } from "../../match/wildcards.ts";
import { counted } from "../../report/terminal.ts";
import { replaceFile, writePieces } from "../../store/replace.ts";
import { anyObject, isObject, type JsonObject, mapStrings, type Steps, valueAt } from "../json-value.ts";
import type { Answer, Failure } from "../suite/answer.ts";
import { differences } from "../suite/differences.ts";
import { formatPath, IGNORED, ignoring, parsePath } from "../suite/paths.ts";
import type { Suite } from "../suite/suite.ts";
import type { Secrets } from "./secrets.ts";

/** `add` writes missing snapshots, `update` changed ones too, `check` writes nothing, and `skip` compares nothing. */
export type SnapshotMode = "add" | "update" | "check" | "skip";

/** Values by case id, and then by path. */
type Entries = Map<string, JsonObject>;

const UPDATE = "--update-snapshots";
/** Any placeholder that a replayed answer can hand to the server, also after the server has put it into a URL. */
const PLACEHOLDER = /(?:\[|%5B)redacted(?:-\d+)?(?:\]|%5D)/gi;

const fileSchema = v.pipe(
  anyObject,
  v.check((file) => Object.values(file).every(isObject), "expected an object of snapshots for each case"),
);

/** The snapshots of one suite, in a file beside it. */
export class Snapshots {
  readonly #suite: Suite;
  readonly #path: string;
  readonly #mode: SnapshotMode;
  readonly #stored: Entries;
  readonly #taken: Entries = new Map();

  constructor(suite: Suite, mode: SnapshotMode) {
    this.#suite = suite;
    this.#path = `${suite.path.replace(/\.(json|ya?ml)$/i, "")}.snap.json`;
    this.#mode = mode;
    this.#stored = this.#read();
  }

  compare(caseId: string, answer: Answer, steps: Steps, ignore: readonly string[], secrets: Secrets): Failure[] {
    if (this.#mode === "skip") return [];
    const value = valueAt(ignoring(answer, ignore.map(parsePath)), steps);
    if (value === undefined) return [{ message: "There is no such value.", steps, expected: "a value" }];
    const actual = masked(steps, value, secrets);
    const key = formatPath(steps);
    const stored = valueAt(this.#stored.get(caseId), [key]);
    const found = differences(stored, actual, steps, { accepts });
    if (found.length === 0) return [];
    if (this.#mode === "update" || (this.#mode === "add" && stored === undefined)) {
      this.#taken.set(caseId, { ...this.#taken.get(caseId), [key]: actual });
      return [];
    }
    if (stored === undefined) {
      return [
        { message: `${this.#path} has no snapshot for this, and CI is set. Take it with ${UPDATE}, and commit it.` },
      ];
    }
    const message = `It differs from the snapshot. If that is meant, use ${UPDATE}.`;
    return found.map((difference) => ({ message, ...difference }));
  }

  /** Writes what these cases took, and gives the notices to show. An update also drops what no case asserts. */
  save(passedIds: ReadonlySet<string>, secrets: Secrets): string[] {
    const taken = new Map([...this.#taken].filter(([id]) => passedIds.has(id)));
    const dropped = countOf(this.#stored) - countOf(this.#kept(this.#stored));
    if (taken.size + dropped === 0) return [];
    replaceFile(this.#path, (draft) => {
      // Read again, under the lock: another shard may have written since this run began.
      const entries = this.#kept(this.#read());
      for (const [id, values] of taken) {
        // A later case may have shown that something in it is a secret.
        const final = Object.entries(values).map(([key, value]) => [key, masked(parsePath(key), value, secrets)]);
        entries.set(id, { ...entries.get(id), ...Object.fromEntries(final) });
      }
      const sorted = [...entries].sort(([one], [other]) => (one < other ? -1 : 1));
      writePieces(draft, [JSON.stringify(Object.fromEntries(sorted), null, 2), "\n"]);
    });
    const removal = dropped > 0 ? `, and removed ${dropped} that no case uses` : "";
    return [`Wrote ${counted(countOf(taken), "snapshot")} to ${this.#path}${removal}. Review and commit it.`];
  }

  #read(): Entries {
    const source = { name: this.#path, fix: "Restore it, or delete it to take the snapshots again." };
    const file = existsSync(this.#path) ? validate(fileSchema, readJson(this.#path, "snapshot"), source) : {};
    return new Map(Object.entries(file as Record<string, JsonObject>));
  }

  #kept(stored: Entries): Entries {
    if (this.#mode !== "update") return stored;
    const entries: Entries = new Map();
    for (const { id, assertions } of this.#suite.cases) {
      const snapshots = assertions.filter(({ type }) => type === "snapshot");
      const keys = snapshots.map(({ path }) => formatPath(parsePath(path as string | undefined)));
      const asserted = Object.entries(stored.get(id) ?? {}).filter(([key]) => keys.includes(key));
      if (asserted.length > 0) entries.set(id, Object.fromEntries(asserted));
    }
    return entries;
  }
}

const countOf = (entries: Entries): number => [...entries.values()].flatMap(Object.keys).length;

/** The same whether the server saw real secrets, while recording, or placeholders, in replay. */
function masked(steps: Steps, value: unknown, secrets: Secrets): unknown {
  return mapStrings(secrets.maskAt(steps, value), (text) => text.replace(PLACEHOLDER, REDACTED));
}

/** As in matching, a stored `[redacted]` stands for any text. A path that is ignored since the snapshot passes too. */
function accepts(stored: unknown, actual: unknown): boolean {
  if (actual === IGNORED) return stored !== undefined;
  return (
    typeof stored === "string" &&
    typeof actual === "string" &&
    actual !== "" &&
    hasWildcard(stored) &&
    fitsPattern(stored, actual)
  );
}
