import { plain, printable } from "../../report/terminal.ts";
import type { ShownCase, ShownRun } from "./shown.ts";
import { caseDetails, failsOutsideCases, runDetails } from "./text.ts";

type Attributes = Readonly<Record<string, string | number>>;

/** XML 1.0 has no way at all to write most control characters, lone surrogates, U+FFFE or U+FFFF. */
function escaped(text: string | number): string {
  return printable(String(text))
    .replace(/[\p{Surrogate}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function element(name: string, attributes: Attributes, content = ""): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(value)}"`);
  return `<${name}${written.join("")}${content ? `>${content}</${name}>` : "/>"}`;
}

const explained = (name: string, type: string, lines: readonly string[]): string =>
  element(name, { type, message: lines[0]?.split("\n")[0] ?? "" }, escaped(lines.join("\n")));

function verdictOf(shown: ShownCase): string {
  if (shown.status === "passed") return "";
  if (shown.status === "skipped") return element("skipped", { message: shown.reason ?? "" });
  return explained("failure", shown.misses[0] ? "miss" : (shown.failures[0]?.check ?? ""), caseDetails(shown, plain));
}

const PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n';

/** Stands in the report's place while the run lasts, and stays if the run is refused or killed. */
export const UNFINISHED_XML = `${PROLOGUE}<testsuites><testsuite name="offtape" tests="1" errors="1">
  <testcase name="(the run)"><error message="The run did not finish."/></testcase>
</testsuite></testsuites>\n`;

export function junitXml(run: ShownRun): string {
  const { suite, totals } = run;
  const testcase = (name: string, durationMs: number, verdict: string): string =>
    element("testcase", { name, classname: suite.name, file: suite.path, time: durationMs / 1000 }, verdict);
  // Readers look only at test cases, so a failure outside any, such as an unused recording, has to be one.
  const errors = failsOutsideCases(run)
    ? [testcase("(the run)", 0, explained("error", "run", runDetails(run, plain)))]
    : [];
  const cases = [...run.cases.map((shown) => testcase(shown.name, shown.durationMs, verdictOf(shown))), ...errors];
  const counts = {
    name: suite.name,
    tests: cases.length,
    failures: totals.failed,
    errors: errors.length,
    time: run.durationMs / 1000,
  };
  const inner = element(
    "testsuite",
    { ...counts, skipped: totals.skipped },
    `\n${cases.map((line) => `    ${line}\n`).join("")}  `,
  );
  return `${PROLOGUE}${element("testsuites", counts, `\n  ${inner}\n`)}\n`;
}
