import type { Header } from "../../interaction/types.ts";
import { chunkTexts, readable } from "../content.ts";
import { endingOf, factsOf, isFailure, sizeLabel, timeLabel } from "../labels.ts";
import type { Entry, FrameView, ResponseView } from "../types.ts";
import { bodyViews, textBlock, type View } from "./body.ts";
import { button, type Child, element, fill, press } from "./elements.ts";
import { marked } from "./marks.ts";

const PIECES_AT_ONCE = 200;

/** A longer list starts folded, or it would push the body out of sight. */
const MOST_PAIRS_UNFOLDED = 8;

/** By title, the parts that the reader has opened or folded. They stay so from one call to the next. */
const chosen = new Map<string, boolean>();

export function requestPane({ method, url, request, startMs }: Entry, found?: RegExp): Child[] {
  const query = [...new URLSearchParams(/\?.*/s.exec(url)?.[0])];
  return [
    heading("Request", [element("b", "", marked(method)), " ", marked(url, found)], `sent at ${timeLabel(startMs)}`),
    pairs("Query", query, found),
    pairs("Headers", request.headers, found),
    pairs("Kept out of the file", factsOf(request), found),
    request.body.size > 0 && tabs("Body", request.body.size, bodyViews(request.body, request.headers, found)),
  ];
}

export function responsePane(entry: Entry, found?: RegExp): Child[] {
  const { response, error } = entry;
  const status = response ? `${entry.status} ${response.statusText ?? ""}` : (error?.code ?? "No answer");
  const ending = endingOf(entry);
  return [
    heading(
      "Response",
      [element("b", isFailure(entry) ? "bad" : "good", marked(status))],
      `took ${timeLabel(entry.durationMs)}`,
    ),
    ending && element("p", error ? "note bad" : "note", marked(ending, found)),
    ...(response ? responseParts(response, found) : []),
    framesPart(entry, found),
    pairs("Trailers", response?.trailers ?? [], found),
  ];
}

function responseParts(response: ResponseView, found?: RegExp): Child[] {
  const { interim = [], headers, body, chunks } = response;
  const views = bodyViews(body, headers, found);
  if (chunks) {
    const drawChunks = (): Node => {
      const texts = chunkTexts(body, chunks);
      return pieces(chunks, ({ size, atMs }, index) =>
        piece(atMs, sizeLabel(size), textBlock({ kind: "text", text: texts[index]?.trimEnd() ?? "" }, found)),
      );
    };
    const view: View = [`${chunks.length} ${chunks.length === 1 ? "chunk" : "chunks"}`, drawChunks];
    // Text that came in pieces is a stream, and reads best so. A document reads best whole.
    if (views[0]?.[0] === "Text") views.unshift(view);
    else views.push(view);
  }
  return [
    ...interim.map((early) => part(`Interim ${early.status}`, "", pairList(early.headers, found))),
    pairs("Headers", headers, found),
    body.size > 0 && tabs("Body", body.size, views),
  ];
}

function framesPart({ frames = [] }: Entry, found?: RegExp): Child {
  const drawFrame = ({ from, kind, code, data, atMs }: FrameView): Node =>
    piece(atMs, `${from === "client" ? "↑" : "↓"} ${from} ${kind} ${code ?? ""}`, textBlock(readable(data), found));
  return frames.length > 0 && part("Frames", String(frames.length), pieces(frames, drawFrame));
}

function heading(title: string, line: readonly Child[], time: string): HTMLElement {
  return element("div", "head", element("h2", "", title), element("p", "", ...line), element("small", "", time));
}

function part(title: string, note: string, ...content: Child[]): HTMLElement {
  const summary = element("summary", "", title, element("small", "", note));
  const details = element("details", "", summary, ...content);
  const isShort = details.querySelectorAll("dt").length <= MOST_PAIRS_UNFOLDED;
  details.open = details.querySelector(".found") !== null || (chosen.get(title) ?? isShort);
  summary.addEventListener("click", () => chosen.set(title, !details.open));
  return details;
}

function pairs(title: string, list: readonly Header[], found?: RegExp): Child {
  return list.length > 0 && part(title, String(list.length), pairList(list, found));
}

function pairList(list: readonly Header[], found?: RegExp): HTMLElement {
  const terms = element("dl", "");
  for (const [name, value] of list) {
    terms.append(element("dt", "", marked(name, found)), element("dd", "", marked(value, found)));
  }
  return terms;
}

function tabs(title: string, size: number, views: readonly View[]): HTMLElement {
  const shown = element("div", "");
  const buttons = views.map(([label, draw]) =>
    button(label, (clicked) => {
      for (const other of buttons) press(other, other === clicked);
      fill(shown, [draw()]);
    }),
  );
  buttons[0]?.click();
  return part(title, sizeLabel(size), views.length > 1 && element("div", "tabs", ...buttons), shown);
}

function piece(atMs: number, label: string, content: Node): Node {
  return element("li", "", element("span", "when", element("b", "", timeLabel(atMs)), label), content);
}

/** A list that is drawn a part at a time, since a stream may have a hundred thousand pieces. */
function pieces<T>(items: readonly T[], draw: (item: T, index: number) => Node): Node {
  const list = element("ol", "pieces");
  const more = button("", () => {
    const from = list.children.length;
    list.append(...items.slice(from, from + PIECES_AT_ONCE).map((item, index) => draw(item, from + index)));
    more.textContent = `Show more (${items.length - list.children.length} left)`;
    more.hidden = list.children.length === items.length;
  });
  more.click();
  return element("div", "", list, more);
}
