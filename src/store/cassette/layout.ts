import { walkJson } from "../../interaction/json.ts";

/** The white space of a JSON text. With nothing set, it has none. */
export interface Layout {
  /** One item a line, indented by this many spaces, or by a tab. */
  readonly indent?: number | "tab";
  /** On one line, with a space after each comma and colon. */
  readonly spaced?: boolean;
  readonly finalNewline?: boolean;
}

/** Deeper JSON would be mostly indentation. */
const DEEPEST = 64;

/** The same tokens with other white space, each line after the first led by `margin`. `undefined` if too deep. */
export function layOut(json: string, { indent, spaced, finalNewline }: Layout, margin = ""): string | undefined {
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
      if (++depth === breaks.length && depth <= DEEPEST + 1) breaks.push(breaks[depth - 1] + step);
    },
    close(end) {
      depth--;
      text += (last === "open" ? "" : breaks[depth]) + json.charAt(end - 1);
      last = "value";
    },
    key: (start, end) => add(json.slice(start, end) + colon, "key"),
    value: (_, start, end) => add(json.slice(start, end), "value"),
  });
  if (breaks.length > DEEPEST + 1) return undefined;
  return finalNewline ? `${text}\n` : text;
}

/** The layout that gives `text` back exactly, if it is a JSON object or array and there is one. */
export function layoutOf(text: string): Layout | undefined {
  const opening = /^[[{](?:\n(\t| {1,8}))?/.exec(text);
  if (!opening || !isJson(text)) return undefined;
  const [, step] = opening;
  const ending = text.endsWith("\n") ? { finalNewline: true } : {};
  const candidates: Layout[] = step
    ? [{ indent: step === "\t" ? "tab" : step.length, ...ending }]
    : [ending, { spaced: true, ...ending }];
  return candidates.find((layout) => layOut(text, layout) === text);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
