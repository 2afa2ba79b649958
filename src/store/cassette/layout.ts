import { walkJson } from "../../interaction/json.ts";
import { packValue } from "./pack.ts";

/** The white space of a JSON text. With nothing set, it has none. */
export interface Layout {
  /** One item a line, indented by this many spaces, or by a tab. */
  readonly indent?: number | "tab";
  /** On one line, with a space after each comma and colon. */
  readonly spaced?: boolean;
  readonly finalNewline?: boolean;
}

/** Deeper levels are indented no further, or the text would grow with the square of its depth. */
const DEEPEST = 32;

/** The same tokens with other white space, each line after the first led by `margin`. */
export function layOut(json: string, { indent, spaced, finalNewline }: Layout, margin = ""): string {
  const step = indent === "tab" ? "\t" : " ".repeat(indent ?? 0);
  const comma = spaced && !step ? ", " : ",";
  const colon = spaced || step ? ": " : ":";
  const breaks = [step && `\n${margin}`];
  let text = "";
  let depth = 0;
  let last: "open" | "key" | "value" = "key";
  const add = (token: string, kind: typeof last): void => {
    text += last === "key" ? token : (last === "value" ? comma : "") + breaks[depth] + token;
    last = kind;
  };
  walkJson(json, {
    open(kind) {
      add(kind === "object" ? "{" : "[", "open");
      if (++depth === breaks.length) breaks.push(breaks[depth - 1] + (depth > DEEPEST ? "" : step));
    },
    close(end) {
      depth--;
      text += (last === "open" ? "" : breaks[depth]) + json.charAt(end - 1);
      last = "value";
    },
    key: (start, end) => add(json.slice(start, end) + colon, "key"),
    value: (_, start, end) => add(json.slice(start, end), "value"),
  });
  return finalNewline ? `${text}\n` : text;
}

/** The layout that gives `body` back exactly, if it is a JSON object or array and there is one. */
export function layoutOf(body: Buffer, text: string): Layout | undefined {
  const opening = /^[[{](?:\n(\t| {1,8}))?/.exec(text);
  const length = opening ? packedLength(body) : undefined;
  if (!opening || length === undefined) return undefined;
  const ending = text.endsWith("\n") ? { finalNewline: true } : {};
  if (length === body.length - (ending.finalNewline ? 1 : 0)) return ending;
  const [, step] = opening;
  const layout: Layout = step
    ? { indent: step === "\t" ? "tab" : step.length, ...ending }
    : { spaced: true, ...ending };
  return layOut(text, layout) === text ? layout : undefined;
}

/** The length of the JSON value that `body` begins with, without its white space. */
function packedLength(body: Buffer): number | undefined {
  const packed = { bytes: Buffer.allocUnsafe(body.length), length: 0 };
  try {
    packValue(body, 0, packed);
    return packed.length;
  } catch {
    return undefined;
  }
}
