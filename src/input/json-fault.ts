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

/** What Git or an accident left in place of a file's content, if that is what `text` is. */
export function accidentIn(text: string): string | undefined {
  if (text.trim() === "") return "the file is empty. Restore it, or write it again.";
  if (text.startsWith("version https://git-lfs")) {
    return "it is a Git LFS pointer, not the file itself. Run `git lfs pull`.";
  }
  const marker = text.search(/^(<{7}|>{7})( |\r?$)/m);
  if (marker < 0) return undefined;
  return `line ${text.slice(0, marker).split("\n").length} has a merge-conflict marker. Resolve the conflict.`;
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
        : CAUSES[name];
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
