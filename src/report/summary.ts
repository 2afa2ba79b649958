import type { DriftFinding } from "../drift/drift.ts";
import { describeMiss } from "../engine/describe-miss.ts";
import type { Miss, Mode, RecordedCall, Summary } from "../engine/summary.ts";
import { counted, type Paint, printable } from "./terminal.ts";

const MOST_LISTED = 10;

export function formatMiss(miss: Miss, paint: Paint): string {
  const [headline = "", ...rest] = describeMiss(miss).map(printable);
  return [paint("red", headline), ...rest].join("\n");
}

/** What went wrong, then the notices, then one line of totals. It has no newline at its end. */
export function formatSummary(summary: Summary, paint: Paint, missesToList: readonly Miss[] = summary.misses): string {
  const { misses, unused, drift, problems, notices, passed } = summary;
  const total = `offtape: ${printable(TOTALS[summary.mode](summary))}`;
  return [
    ...listed(missesToList, (miss) => formatMiss(miss, paint)),
    ...listed(unused, (call) => paint(passed ? "dim" : "red", printable(describeUnused(call)))),
    ...(unused.length > 0 && misses.length === 0 && !passed
      ? ["  The program no longer makes these calls. If that is meant, record again, or use --allow-unused."]
      : []),
    ...formatDrift(drift, paint),
    ...problems.map((problem) => paint("red", `error: ${printable(problem)}`)),
    ...notices.map((notice) => paint("yellow", `notice: ${printable(notice)}`)),
    paint(passed ? "dim" : "bold", total),
  ].join("\n");
}

function recorded({ interactionCount, redactedCount, urlCount, savedTo }: Summary): string {
  if (!savedTo) return "nothing was saved";
  const details = `${counted(redactedCount, "value")} redacted, ${counted(urlCount, "URL")} left in bodies`;
  return `recorded ${counted(interactionCount, "interaction")} to ${savedTo} (${details})`;
}

const TOTALS: Readonly<Record<Mode, (summary: Summary) => string>> = {
  record: recorded,
  append: (summary) => `${summary.consumedCount} replayed, ${recorded(summary)}`,
  replay: ({ interactionCount, consumedCount, misses, unusedCount }) => {
    const missed = misses.reduce((sum, { count }) => sum + count, 0);
    return `replay of ${counted(interactionCount, "interaction")}: ${consumedCount} used, ${missed} missed, ${unusedCount} unused`;
  },
  drift: ({ consumedCount, drift }) => {
    const failures = drift.filter(({ severity }) => severity === "failure").length;
    const found = `${failures === 0 ? "no drift" : counted(failures, "breaking change")}, ${counted(drift.length - failures, "note")}`;
    return `compared ${counted(consumedCount, "live call")} with the recording: ${found}`;
  },
  live: () => "ran live, with no recording",
};

function listed<T>(items: readonly T[], format: (item: T) => string): string[] {
  const more = items.length - MOST_LISTED;
  return [...items.slice(0, MOST_LISTED).map(format), ...(more > 0 ? [`  and ${more} more`] : [])];
}

function describeUnused({ number, method, url, caseId, unsentMessages }: RecordedCall): string {
  const from = caseId === undefined ? "" : ` (case ${caseId})`;
  const part = unsentMessages ? `: the client never sent ${counted(unsentMessages, "recorded message")}` : "";
  return `unused: #${number} ${method} ${url}${from}${part}`;
}

function formatDrift(findings: readonly DriftFinding[], paint: Paint): string[] {
  const calls = new Map<string, Set<string>>();
  for (const { method, url, severity, field, message } of findings) {
    const call = printable(`drift: ${method} ${url}`);
    const line = printable(`  ${severity === "note" ? "note: " : ""}${field ? `${field}: ` : ""}${message}`);
    calls.set(call, (calls.get(call) ?? new Set<string>()).add(paint(severity === "note" ? "dim" : "red", line)));
  }
  return [...calls].flatMap(([call, lines]) => [call, ...lines]);
}
