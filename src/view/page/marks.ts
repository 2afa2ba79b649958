import { walkJson } from "../../interaction/json.ts";
import { element } from "./elements.ts";

/** What the redactor leaves, also percent-encoded. */
const REDACTION = /(?:\[|<|%5B|%3C)redacted(?:-[\w:.-]+)?(?:\]|>|%5D|%3E)/gi;
/** Characters that would be invisible, or would reorder the text around them. */
const CONTROL = /\r(?!\n)|[^\P{Cc}\t\r\n]|\p{Bidi_Control}/gu;
/** Past this length a body is not coloured: one element a token would take seconds to lay out. */
const MOST_COLOURED = 200_000;

type Mark = readonly [pattern: RegExp | undefined, wrap: (text: string, inner: Node) => Node];

/** Text with its redactions and the `found` words marked, and its control characters spelled out. */
export function marked(text: string, found?: RegExp): Node {
  return markUp(text, [
    [REDACTION, (_, inner) => element("mark", "redacted", inner)],
    [CONTROL, (control) => element("span", "control", `U+${control.charCodeAt(0).toString(16).padStart(4, "0")}`)],
    [found, (_, inner) => element("mark", "found", inner)],
  ]);
}

export function markedJson(text: string, found?: RegExp): Node {
  if (text.length > MOST_COLOURED) return marked(text, found);
  const fragment = new DocumentFragment();
  let at = 0;
  const colour = (kind: string, start: number, end: number): void => {
    fragment.append(text.slice(at, start), element("span", `json-${kind}`, marked(text.slice(start, end), found)));
    at = end;
  };
  walkJson(text, { open() {}, close() {}, key: (start, end) => colour("key", start, end), value: colour });
  fragment.append(marked(text.slice(at), found));
  return fragment;
}

function markUp(text: string, [mark, ...others]: readonly Mark[]): Node {
  if (!mark) return new Text(text);
  const [pattern, wrap] = mark;
  const matches = pattern ? [...text.matchAll(pattern)] : [];
  if (matches.length === 0) return markUp(text, others);
  const fragment = new DocumentFragment();
  let at = 0;
  for (const { 0: match, index } of matches) {
    fragment.append(markUp(text.slice(at, index), others), wrap(match, markUp(match, others)));
    at = index + match.length;
  }
  fragment.append(markUp(text.slice(at), others));
  return fragment;
}
