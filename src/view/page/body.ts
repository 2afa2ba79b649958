import { mediaType } from "../../interaction/headers.ts";
import type { Header } from "../../interaction/types.ts";
import { type Readable, readable } from "../content.ts";
import type { Content } from "../types.ts";
import { button, element, fill } from "./elements.ts";
import { marked, markedJson } from "./marks.ts";

/** One way to look at a body. */
export type View = readonly [label: string, draw: () => Node];

/** What is drawn before the reader asks for the rest, so that stepping through large bodies stays quick. */
const FIRST_CHARACTERS = 30_000;
const LABELS = { json: "JSON", form: "Form", text: "Text", binary: "Bytes" } as const;
/** SVG is not among them: it is text, and is shown so. */
const PICTURE = /^image\/(png|jpeg|gif|webp|avif)$/;

/** The best view comes first. */
export function bodyViews(body: Content, headers: readonly Header[], found?: RegExp): View[] {
  const best = readable(body, headers);
  const cutShort = "This page holds only the start of this body. To read it all, give its number to offtape show.";
  const draw = (text: Readable): Node =>
    element("div", "", body.truncated && element("p", "note", cutShort), textBlock(text, found));
  const views: View[] = [[LABELS[best.kind], () => draw(best)]];
  if ("text" in body && body.text !== best.text) views.push(["Raw", () => draw({ kind: "text", text: body.text })]);

  const type = mediaType(headers);
  if ("base64" in body && PICTURE.test(type) && !body.truncated) {
    const source = { src: `data:${type};base64,${body.base64}`, alt: "The recorded image" };
    views.unshift(["Image", () => Object.assign(element("img", ""), source)]);
  }
  return views;
}

export function textBlock({ kind, text }: Readable, found?: RegExp): Node {
  const mark = kind === "json" ? markedJson : marked;
  const block = element("pre", "", mark(text.slice(0, FIRST_CHARACTERS), found));
  if (text.length <= FIRST_CHARACTERS) return block;
  const showAll = button(`Show all ${text.length.toLocaleString("en")} characters`, (clicked) => {
    fill(block, [mark(text, found)]);
    clicked.closest("section")?.focus({ preventScroll: true });
    clicked.remove();
  });
  return element("div", "", block, showAll);
}
