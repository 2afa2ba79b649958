import type { ServerOutput } from "../client/server.ts";

const LINES_SHOWN = 20;
const LONGEST_LINE = 400;

/** The last lines of each stream, masked. */
export type ShownOutput = { readonly [Stream in keyof ServerOutput]: readonly string[] };

/** Masks before it cuts: the half of a secret is no longer recognised. */
export function shownOutput({ stderr, stdout }: ServerOutput, mask: (text: string) => string): ShownOutput {
  const last = (text: string): string[] =>
    (text === "" ? [] : mask(text).split("\n")).slice(-LINES_SHOWN).map((line) => clip(line, LONGEST_LINE));
  return { stderr: last(stderr), stdout: last(stdout) };
}

export function outputLines({ stderr, stdout }: ShownOutput): string[] {
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length === 0 ? [] : [title, ...lines.map((line) => `  | ${line}`)];
  return [
    ...section("On stdout, the server printed text that is not MCP (logs belong on stderr):", stdout),
    ...section("The server's last lines on stderr:", stderr),
  ];
}

/** At most `length` characters from `from` on, and a note of what is left out. */
export function clip(text: string, length: number, from = 0): string {
  const rest = text.length - from - length;
  return `${from > 0 ? "…" : ""}${text.slice(from, from + length)}${rest > 0 ? `… (${rest} more characters)` : ""}`;
}
