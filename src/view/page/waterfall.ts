import { isFailure, sizeLabel, statusLabel, timeLabel } from "../labels.ts";
import type { Entry } from "../types.ts";
import { element, fill } from "./elements.ts";
import { marked } from "./marks.ts";

/** The height of `.row` in the styles. */
const ROW_PX = 28;
const SPARE_ROWS = 10;
const LONGEST_URL = 500;
/** Drops the usual scheme, and keeps any other. */
const HOST_AND_REST = /^(?:https:\/\/)?((?:\w+:\/\/)?[^/?]*)(.*)/s;

interface Group {
  readonly title: string;
  readonly entries: readonly Entry[];
}

/** The list of calls. Only the rows in sight exist as elements, so its cost does not grow with the recording. */
export class Waterfall {
  /** In the order shown. */
  entries: readonly Entry[] = [];
  selected: Entry | undefined;
  readonly #list: HTMLElement;
  readonly #axis: HTMLElement;
  readonly #rows = element("div", "rows");
  readonly #onSelect: (entry: Entry | undefined) => void;
  #lines: readonly (Group | Entry)[] = [];
  #positions = new Map<Entry, number>();
  #found: RegExp | undefined;
  #fromMs = 0;
  #spanMs = 1;

  constructor(list: HTMLElement, axis: HTMLElement, onSelect: (entry: Entry | undefined) => void) {
    this.#list = list;
    this.#axis = axis;
    this.#onSelect = onSelect;
    list.append(this.#rows);
    list.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(list);
  }

  get rowsInSight(): number {
    return Math.ceil(this.#list.clientHeight / ROW_PX);
  }

  /** Shows these entries, with the time axis fitted to them. The selection stays if it is among them. */
  show(entries: readonly Entry[], found: RegExp | undefined): void {
    const groups = groupsOf(entries);
    const hasCases = entries.some((entry) => entry.case !== undefined);
    this.entries = groups.flatMap((group) => group.entries);
    this.#positions = new Map(this.entries.map((entry, position) => [entry, position]));
    this.#lines = hasCases ? groups.flatMap((group) => [group, ...group.entries]) : entries;
    this.#found = found;
    [this.#fromMs, this.#spanMs] = extentOf(entries);
    const ticks = entries.length > 0 ? [0, 0.5, 1].map((share) => this.#fromMs + share * this.#spanMs) : [];
    fill(
      this.#axis,
      ticks.map((ms) => element("span", "", timeLabel(ms))),
    );
    this.#rows.style.height = `${this.#lines.length * ROW_PX}px`;
    this.#list.hidden = entries.length === 0;
    this.select(this.selected && this.#positions.has(this.selected) ? this.selected : this.entries[0]);
  }

  select(entry: Entry | undefined): void {
    this.selected = entry;
    const line = entry ? this.#lines.indexOf(entry) : 0;
    // One row of room above keeps a case's heading in sight with its first call.
    const highest = (line - 1) * ROW_PX;
    const lowest = (line + 1) * ROW_PX - this.#list.clientHeight;
    this.#list.scrollTop = Math.max(lowest, Math.min(highest, this.#list.scrollTop));
    this.#draw();
    this.#onSelect(entry);
  }

  move(steps: number): void {
    if (!this.selected) return;
    const position = (this.#positions.get(this.selected) ?? 0) + steps;
    this.select(this.entries[Math.max(0, Math.min(this.entries.length - 1, position))]);
  }

  #draw(): void {
    const first = Math.max(0, Math.floor(this.#list.scrollTop / ROW_PX) - SPARE_ROWS);
    const lines = this.#lines.slice(first, first + this.rowsInSight + 2 * SPARE_ROWS);
    this.#rows.style.paddingTop = `${first * ROW_PX}px`;
    fill(
      this.#rows,
      lines.map((line) => ("title" in line ? this.#heading(line) : this.#row(line))),
    );
    const active = this.#rows.querySelector("[aria-selected=true]");
    if (active) this.#list.setAttribute("aria-activedescendant", active.id);
    else this.#list.removeAttribute("aria-activedescendant");
  }

  #heading({ title, entries }: Group): HTMLElement {
    const count = element("small", "", entries.length === 1 ? "1 call" : `${entries.length} calls`);
    const heading = element("div", "row case", element("span", "", marked(title, this.#found), count));
    // Each option names its own case.
    heading.setAttribute("aria-hidden", "true");
    return heading;
  }

  #row(entry: Entry): HTMLElement {
    const [, host = "", rest = ""] = HOST_AND_REST.exec(entry.url.slice(0, LONGEST_URL)) ?? [];
    const row = element(
      "div",
      isFailure(entry) ? "row failure" : "row",
      element("span", "number", String(entry.number)),
      element("span", "method", marked(entry.method, this.#found)),
      element("span", "url", element("span", "host", marked(host, this.#found)), marked(rest, this.#found)),
      element("span", "status", marked(statusLabel(entry), this.#found)),
      element("span", "size", sizeLabel(entry.size)),
      element("span", "time", timeLabel(entry.durationMs)),
      element("span", "track", this.#bar(entry)),
    );
    const attributes = {
      id: `call-${entry.number}`,
      role: "option",
      "aria-description": entry.case ?? "",
      "aria-selected": entry === this.selected,
      "aria-posinset": (this.#positions.get(entry) ?? 0) + 1,
      "aria-setsize": this.entries.length,
    };
    for (const [name, value] of Object.entries(attributes)) row.setAttribute(name, String(value));
    row.addEventListener("click", () => this.select(entry));
    return row;
  }

  #bar({ startMs, waitMs, durationMs }: Entry): HTMLElement {
    const wait = element("i", "wait");
    const bar = element("span", "bar", wait, element("i", "receive"));
    bar.style.left = `${(100 * (startMs - this.#fromMs)) / this.#spanMs}%`;
    bar.style.width = `${(100 * durationMs) / this.#spanMs}%`;
    wait.style.width = `${durationMs > 0 ? (100 * waitMs) / durationMs : 0}%`;
    return bar;
  }
}

/** In the order in which the cases first made a call. */
function groupsOf(entries: readonly Entry[]): Group[] {
  const byCase = new Map<string | undefined, Entry[]>();
  for (const entry of entries) {
    if (!byCase.has(entry.case)) byCase.set(entry.case, []);
    byCase.get(entry.case)?.push(entry);
  }
  return Array.from(byCase, ([title = "Outside any case", members]) => ({ title, entries: members }));
}

function extentOf(entries: readonly Entry[]): [fromMs: number, spanMs: number] {
  const from = entries.reduce((least, { startMs }) => Math.min(least, startMs), Number.POSITIVE_INFINITY);
  const to = entries.reduce((most, { startMs, durationMs }) => Math.max(most, startMs + durationMs), 0);
  return [from, Math.max(1, to - from)];
}
