// A path is stored only as digests, so a response that echoes it must not store it either. The echo is cut out, and
// put back at replay from the live request, which has just been shown to have the same path.
import { REDACTED } from "../interaction/placeholders.ts";
import type { Chunk, HttpResponse } from "../interaction/types.ts";
import { splitUrl } from "../interaction/url.ts";
import { boundariesOf, editResponse } from "./edit-response.ts";
import { looksRandom } from "./looks.ts";
import { byteClass, byteString, type Edit, matchAt } from "./span.ts";

const percentDecoded = (path: string): string =>
  path.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
const percentEncoded = (path: string): string =>
  path.replace(/[^\w.~!*'()-]/g, (byte) => `%${Buffer.from(byte, "latin1").toString("hex").toUpperCase()}`);

/** How a server may spell a path, by the name that a marker gives it. Each takes and gives a byte string. */
const SPELLINGS: Readonly<Record<string, (path: string) => string>> = {
  "": (path) => path,
  ":json": (path) => path.replaceAll("/", "\\/"),
  ":json2": (path) => path.replaceAll("/", "\\\\\\/"),
  ":unicode": (path) => path.replaceAll("/", "\\u002F"),
  ":unicode-lower": (path) => path.replaceAll("/", "\\u002f"),
  ":html": (path) => path.replaceAll("/", "&#x2F;"),
  ":percent": percentEncoded,
  ":percent-lower": (path) => percentEncoded(path).replace(/%../g, (code) => code.toLowerCase()),
  ":percent2": (path) => percentEncoded(percentEncoded(path)),
  ":decoded": percentDecoded,
  ":decoded-json": (path) => percentDecoded(path).replaceAll("/", "\\/"),
  ":decoded-percent": (path) => percentEncoded(percentDecoded(path)),
};

/** So common, and so short, that an echo says nothing. */
const TRIVIAL_PATH = /^(?:.{0,2}|v\d+\w{0,6}\/?|api\/?|api\/v\d+\/?)$/;
const IN_WORD = byteClass(/[\w-]/);

/** A marker is like this, with a number if the response holds this very text. */
const MARKER = "<redacted-path>";

/** The path without its first slash, which stays in the text so that a URL still looks like one. */
const pathOf = (url: string): string => byteString(splitUrl(url).path.slice(1));

/** Finds the echoes of one request's path. */
export class PathEchoes {
  readonly #spellings = new Map<string, { name: string; slash: string }>();
  readonly #path: string;
  /** The longest stretch that every spelling shares. Few texts hold it, so few are searched further. */
  readonly #sure: string;

  constructor(url: string) {
    this.#path = pathOf(url);
    const stretches = this.#path.split(/%..|[^\w.~-]/);
    this.#sure = stretches.reduce((longest, stretch) => (stretch.length > longest.length ? stretch : longest));
  }

  /** In order. The text of each is the name of its spelling, for `marked`. */
  find(content: Buffer | string): Edit[] {
    if (!content.includes(this.#sure) || TRIVIAL_PATH.test(this.#path)) return [];
    const text = typeof content === "string" ? byteString(content) : content.toString("latin1");
    // One plain segment is a path only after a slash. Elsewhere it is a word.
    const needsSlash = !/\/./.test(this.#path) && !looksRandom(this.#path);
    const echoes: Edit[] = [];
    for (const [spelled, { name, slash }] of this.#spelled()) {
      for (let start = text.indexOf(spelled); start >= 0; start = text.indexOf(spelled, start + spelled.length)) {
        const end = start + spelled.length;
        const followsSlash =
          text.endsWith(slash, start) || /(?:\/|%2f)$/i.test(text.slice(Math.max(0, start - 3), start));
        const startsWell = followsSlash
          ? !text.endsWith("//", start)
          : !needsSlash && !IN_WORD[text.charCodeAt(start - 1)];
        const endsWell = !IN_WORD[text.charCodeAt(end)] || spelled.endsWith(slash);
        if (startsWell && endsWell) echoes.push({ start, end, text: name });
      }
    }
    return withoutOverlaps(echoes);
  }

  /** For a text in which nothing can be put back. */
  remove(content: string): Edit[] {
    return this.find(content).map((echo) => ({ ...echo, text: REDACTED }));
  }

  #spelled(): Map<string, { name: string; slash: string }> {
    if (this.#spellings.size > 0) return this.#spellings;
    for (const [name, spell] of Object.entries(SPELLINGS)) {
      const spelled = spell(this.#path);
      if (!this.#spellings.has(spelled)) this.#spellings.set(spelled, { name, slash: spell("/") });
    }
    return this.#spellings;
  }
}

function withoutOverlaps(echoes: readonly Edit[]): Edit[] {
  const kept: Edit[] = [];
  for (const echo of echoes.toSorted((a, b) => a.start - b.start))
    if (echo.start >= (kept.at(-1)?.end ?? 0)) kept.push(echo);
  return kept;
}

/** Edits that write `marker` for each echo. One that is split between `chunks` keeps its length, and so its split. */
export function marked(echoes: readonly Edit[], marker: string, chunks?: readonly Chunk[]): Edit[] {
  const boundaries = boundariesOf(chunks);
  let next = 0;
  return echoes.map(({ start, end, text }) => {
    while ((boundaries[next] ?? end) <= start) next++;
    const isSplit = (boundaries[next] ?? end) < end;
    return { start, end, text: `${(marker.slice(0, -1) + text).padEnd(isSplit ? end - start - 1 : 0, ".")}>` };
  });
}

/** A marker that is nowhere in `texts`. */
export function unusedMarker(texts: readonly (Buffer | string)[]): string {
  const taken = texts.filter((text) => text.includes(MARKER.slice(0, -1))).map((text) => text.toString("latin1"));
  if (taken.length === 0) return MARKER;
  const numbers = new Set(taken.flatMap((text) => text.match(/(?<=<redacted-path)\d+/g) ?? []));
  let number = 2;
  while (numbers.has(String(number))) number++;
  return `${MARKER.slice(0, -1)}${number}>`;
}

/** Puts the path of the live request where the recorded one was cut out. */
export function restorePath(response: HttpResponse, liveUrl: string): HttpResponse {
  const { pathMarker, ...rest } = response;
  if (pathMarker === undefined || pathMarker.length < 2) return response;
  const path = pathOf(liveUrl);
  const opening = pathMarker.slice(0, -1);
  const closing = pathMarker.slice(-1);
  const restore = (content: Buffer | string): Edit[] => {
    if (!content.includes(opening)) return [];
    const text = typeof content === "string" ? byteString(content) : content.toString("latin1");
    const edits: Edit[] = [];
    const suffix = /(:[a-z\d-]{1,16})?\.*/y;
    for (let start = text.indexOf(opening); start >= 0; start = text.indexOf(opening, start + opening.length)) {
      const [written, name = ""] = matchAt(suffix, text, start + opening.length) as RegExpExecArray;
      const last = start + opening.length + written.length;
      const spell = SPELLINGS[name];
      if (spell && text[last] === closing) edits.push({ start, end: last + 1, text: spell(path) });
    }
    return edits;
  };
  return editResponse(rest, { header: ([, value]) => restore(value), body: restore, frame: restore, text: restore });
}
