import { jsonString, walkJson } from "../interaction/json.ts";
import { excerpt } from "./quote.ts";

type JsonParser = typeof import("jsonc-parser");

/** By the parser's name for an error. None quotes the text, which may hold secrets. */
const CAUSES: Readonly<Record<string, string>> = {
  InvalidSymbol: "unexpected text; keys and strings need double quotes",
  InvalidNumberFormat: "a malformed number",
  UnexpectedEndOfNumber: "a malformed number",
  PropertyNameExpected: "expected a key in double quotes; look for a trailing comma",
  ValueExpected: "expected a value; look for a trailing comma",
  ColonExpected: "expected a colon",
  CommaExpected: "expected a comma",
  CloseBraceExpected: "expected a closing brace",
  CloseBracketExpected: "expected a closing bracket",
  EndOfFileExpected: "more text follows the end of the JSON",
  InvalidCommentToken: "JSON has no comments",
  UnexpectedEndOfString: "a string is not closed on its line",
  InvalidUnicode: "a string has a malformed \\u escape",
  InvalidEscapeCharacter: "a string has an unknown escape; write a backslash as \\\\",
  InvalidCharacter: "a string has a raw tab or control character",
};

/** Unexpected text that has a likelier cause than missing quotes. */
const STRAY_TEXTS: readonly (readonly [start: RegExp, cause: string])[] = [
  [/^(NaN|-?Infinity)\b/, "JSON has no NaN or Infinity; write a number"],
  [/^(True|False|None)\b/, "write true, false or null, in lower case"],
  [/^[“”„‘’]/, 'a typographic quote; write a plain "'],
  [/^[\p{Zs}\p{Cf}]/u, "an invisible character, such as a no-break space; delete it"],
];

/** What Git or an accident left in place of a file's content, if that is what `text` is. */
export function accidentIn(text: string): string | undefined {
  if (text.trim() === "") return "the file is empty. Restore it, or write it again.";
  if (text.startsWith("version https://git-lfs")) {
    return "it is a Git LFS pointer, not the file itself. Run `git lfs pull`.";
  }
  if (/^\s*```/.test(text)) return "it starts with a Markdown code fence. Remove the ``` lines.";
  const marker = text.search(/^(<{7}|>{7})( |\r?$)/m);
  if (marker < 0) return undefined;
  return `line ${lineAt(text, marker)} has a merge-conflict marker. Resolve the conflict.`;
}

/** Where an object of the valid JSON `text` has a key for the second time, if one does. */
export function repeatedKeyIn(text: string): string | undefined {
  const opened: Set<string>[] = [];
  let fault: string | undefined;
  walkJson(text, {
    open: () => opened.push(new Set()),
    close: () => opened.pop(),
    key(start, end) {
      const keys = opened.at(-1) as Set<string>;
      const key = jsonString(text, start, end);
      if (keys.has(key)) fault ??= `line ${lineAt(text, start)} repeats the key "${excerpt(key)}". Keep one.`;
      keys.add(key);
    },
    value() {},
  });
  return fault;
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** Where and why `text` is not JSON. V8's own message quotes the text, and has no line on Node 20. */
export function jsonFaultIn(text: string): string {
  const { visit, printParseErrorCode } = require("jsonc-parser") as JsonParser;
  let fault = "it is not valid JSON.";
  const onError = (code: number, offset: number, length: number, line: number, column: number): never => {
    const name = printParseErrorCode(code);
    const isCut = offset + length >= text.trimEnd().length && offset > 0 && !/[\]}]/.test(text.charAt(offset));
    const cause =
      isCut && name !== "EndOfFileExpected"
        ? "the file ends before its JSON does, so it is truncated or lacks a closing bracket"
        : (STRAY_TEXTS.find(([start]) => start.test(text.slice(offset)))?.[1] ?? CAUSES[name]);
    fault = `not valid JSON at line ${line + 1}, column ${column + 1}: ${cause}.`;
    throw new SyntaxError(fault);
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // Throwing is the only way to stop at the first error. Very deep nesting ends here too.
  }
  return fault;
}
