import { type Dirent, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { codeOf, messageOf, OfftapeError } from "../errors.ts";
import type { Settings } from "../options/options.ts";
import { counted, type Paint, painter, printable, printableLine } from "../report/terminal.ts";
import { isStorePath, openStore } from "../store/open.ts";
import { type Inspection, inspect } from "./inspect.ts";
import { mend } from "./mend.ts";
import { printLines } from "./print.ts";
import { isForeign } from "./recognise.ts";

const SKIPPED_FOLDERS = ["node_modules", ".git"];

interface FileReport {
  readonly path: string;
  readonly sessions: readonly Inspection[];
  /** Why it could not be read, or mended. */
  readonly failure?: string;
  readonly removed?: number;
}

/** Prints a report, and returns whether every recording passed. */
export async function check(paths: readonly string[], settings: Settings, fix: boolean): Promise<boolean> {
  // Every path is looked at before any file is changed.
  const found = paths.flatMap((path) => reportsUnder(path, settings));
  const unique = [...new Map(found.map((report) => [resolve(report.path), report])).values()];
  const reports = unique.map((report) => (fix && hasSecrets(report) ? mended(report, settings) : report));
  await printLines(reportLines(reports, fix, painter(process.stdout)));
  return reports.every((report) => findingsOf(report).length === 0);
}

function reportsUnder(path: string, settings: Settings): FileReport[] {
  if (!reading(path, () => statSync(path).isDirectory())) {
    const report = reportOn(path, settings);
    if (!isOurs(report)) throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: ${report.failure}`);
    return [report];
  }
  const reports = Array.from(storePathsIn(path), (file) => reportOn(file, settings)).filter(isOurs);
  if (reports.length > 0) return reports;
  throw new OfftapeError("ERR_OFFTAPE_NO_FILE", `${path}: no offtape recording is in this folder. Check the path.`);
}

/** Links to folders are not followed. */
function* storePathsIn(folder: string): Iterable<string> {
  const entries = reading(folder, (): Dirent[] => readdirSync(folder, { withFileTypes: true }));
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (SKIPPED_FOLDERS.includes(entry.name)) continue;
    if (entry.isDirectory()) yield* storePathsIn(path);
    else if (isStorePath(path) && statSync(path, { throwIfNoEntry: false })?.isFile()) yield path;
  }
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "no such file or folder" : messageOf(error);
    throw new OfftapeError("ERR_OFFTAPE_NO_FILE", `${path}: ${cause}. Check the path.`, { cause: error });
  }
}

function reportOn(path: string, settings: Settings): FileReport {
  const store = openStore({ path, readOnly: true });
  try {
    return { path, sessions: inspect(store, settings) };
  } catch (error) {
    return { path, sessions: [], failure: failureOf(error, path) };
  } finally {
    store.close();
  }
}

/** What is left is reported from the file as it was written, not from what the redactor says that it did. */
function mended(report: FileReport, settings: Settings): FileReport {
  try {
    const removed = mend(report.path, settings);
    return { ...reportOn(report.path, settings), removed };
  } catch (error) {
    return { ...report, failure: `not fixed: ${failureOf(error, report.path)}` };
  }
}

function failureOf(error: unknown, path: string): string {
  if (!(error instanceof OfftapeError)) throw error;
  return error.message.replace(`${path}: `, "").replace(`${path} is`, "it is");
}

const isOurs = ({ path, failure }: FileReport): boolean => failure === undefined || !isForeign(path);
const hasSecrets = ({ sessions }: FileReport): boolean => sessions.some(({ secrets }) => secrets.length > 0);

function findingsOf({ sessions, failure }: FileReport): string[] {
  const findings = sessions.flatMap(({ secrets, problems }) => [...secrets, ...problems]).map(printableLine);
  return failure === undefined ? findings : [...findings, printable(failure)];
}

function* reportLines(reports: readonly FileReport[], fix: boolean, paint: Paint): Iterable<string> {
  let failed = 0;
  for (const report of reports) {
    const { path, sessions, removed } = report;
    const findings = findingsOf(report);
    const total = (key: "interactionCount" | "urlCount"): number => sessions.reduce((sum, one) => sum + one[key], 0);
    const facts = [
      sessions.length > 0 && counted(total("interactionCount"), "interaction"),
      total("urlCount") > 0 && `${counted(total("urlCount"), "URL")} in bodies`,
      removed && `${counted(removed, "value")} redacted`,
    ];
    const verdict = findings.length > 0 ? paint("red", "FAIL ") : paint("green", removed ? "fixed" : "ok   ");
    yield `${verdict} ${printableLine(path)}  ${paint("dim", facts.filter(Boolean).join(", "))}`.trimEnd();
    for (const finding of findings) yield finding.replace(/^/gm, "        ");
    if (findings.length > 0) failed++;
  }
  yield `\nChecked ${counted(reports.length, "file")}: ${failed > 0 ? `${failed} failed` : "all passed"}.`;
  const hasLeft = reports.some(hasSecrets);
  if (hasLeft && !fix) yield "Add --fix to remove the secrets, or --keep NAME for a name that is not one.";
  if (hasLeft || reports.some(({ removed }) => removed)) yield "Revoke any secret that was ever pushed or shared.";
}
