import { isFailure, recordedLabel } from "../labels.ts";
import { literalPattern, mentions } from "../search.ts";
import type { Entry, PageData, PageSession } from "../types.ts";
import { byId, fill, isPressed, press } from "./elements.ts";
import { requestPane, responsePane } from "./panes.ts";
import { Waterfall } from "./waterfall.ts";

const { name, sessions }: PageData = JSON.parse(byId("data").textContent);
const search = byId<HTMLInputElement>("search");
const sessionChoice = byId<HTMLSelectElement>("session");
const caseChoice = byId<HTMLSelectElement>("case");
const failures = byId("failures");
const dark = byId("dark");
const calls = byId("calls");
const waterfall = new Waterfall(calls, byId("axis"), showEntry);

const currentSession = (): PageSession => sessions[sessionChoice.selectedIndex] as PageSession;
const searchedWords = (): string[] => search.value.split(/\s+/).filter(Boolean);
const foundPattern = (): RegExp | undefined =>
  search.value.trim() ? literalPattern(searchedWords(), "gi") : undefined;

function showSession(): void {
  const session = currentSession();
  const cases = new Set(session.entries.flatMap((entry) => entry.case ?? []));
  fill(caseChoice, [new Option("All cases", ""), ...Array.from(cases, (id) => new Option(id, id))]);
  caseChoice.hidden = cases.size === 0;
  byId("about").textContent = `Session ${session.id}, ${recordedLabel(session)}`;
  byId("about").classList.toggle("bad", session.status === "failed");
  showList();
}

function showList(): void {
  const { entries, count } = currentSession();
  const patterns = searchedWords().map((word) => literalPattern([word]));
  const onlyFailures = isPressed(failures);
  const onlyCase = caseChoice.value;
  const shown = entries.filter(
    (entry) =>
      (!onlyCase || entry.case === onlyCase) &&
      (!onlyFailures || isFailure(entry)) &&
      patterns.every((pattern) => mentions(entry, pattern)),
  );
  const total = `${count.toLocaleString("en")} ${count === 1 ? "interaction" : "interactions"}`;
  byId("count").textContent = shown.length === count ? total : `${shown.length.toLocaleString("en")} of ${total}`;
  byId("nothing").hidden = shown.length > 0;
  waterfall.show(shown, foundPattern());
}

function showEntry(entry: Entry | undefined): void {
  byId("detail").hidden = !entry;
  if (!entry) return;
  for (const [id, draw] of [["request", requestPane] as const, ["response", responsePane] as const]) {
    const pane = byId(id);
    fill(pane, draw(entry, foundPattern()));
    // A pane scrolls, so the keyboard has to reach it.
    pane.tabIndex = 0;
    pane.scrollTop = 0;
    const hit = pane.querySelector<HTMLElement>("details .found");
    if (hit)
      pane.scrollTop = hit.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 2;
  }
}

/** `page.html#12` opens on interaction 12. */
function followLink(): void {
  const linked = waterfall.entries.find(({ number }) => `#${number}` === location.hash);
  if (linked) waterfall.select(linked);
}

type Keys = Readonly<Record<string, () => void>>;

const next = (): void => waterfall.move(1);
const previous = (): void => waterfall.move(-1);
const toList = (): void => calls.focus();
const toSearch = (): void => {
  search.focus();
  search.select();
};

const KEYS_ANYWHERE: Keys = { "/": toSearch, j: next, k: previous, Escape: toList };
const KEYS_IN_SEARCH: Keys = { ArrowDown: next, ArrowUp: previous, Enter: toList };
const KEYS_IN_LIST: Keys = {
  ...KEYS_ANYWHERE,
  ArrowDown: next,
  ArrowUp: previous,
  PageDown: () => waterfall.move(waterfall.rowsInSight),
  PageUp: () => waterfall.move(-waterfall.rowsInSight),
  Home: () => waterfall.move(Number.NEGATIVE_INFINITY),
  End: () => waterfall.move(Number.POSITIVE_INFINITY),
  Enter: () => byId("response").focus(),
};

function keysOf(target: EventTarget | null): Keys {
  if (target === search) return KEYS_IN_SEARCH;
  if (target instanceof HTMLSelectElement) return {};
  return target === calls || target === document.body ? KEYS_IN_LIST : KEYS_ANYWHERE;
}

document.addEventListener("keydown", (event) => {
  const action = keysOf(event.target)[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  event.preventDefault();
  action();
});
search.addEventListener("input", showList);
caseChoice.addEventListener("change", showList);
sessionChoice.addEventListener("change", showSession);
failures.addEventListener("click", () => {
  press(failures);
  showList();
});
dark.addEventListener("click", () => {
  document.documentElement.style.colorScheme = press(dark) ? "dark" : "light";
});
window.addEventListener("hashchange", followLink);

document.title = `${name} · offtape`;
byId("name").textContent = name;
press(dark, matchMedia("(prefers-color-scheme: dark)").matches);
fill(
  sessionChoice,
  sessions.map(({ id }) => new Option(id)),
);
sessionChoice.hidden = sessions.length === 1;
showSession();
followLink();
