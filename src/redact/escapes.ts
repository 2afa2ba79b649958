import { byteClass, byteString, matchAt } from "./span.ts";

/** One way of spelling text inside other text. */
export interface Escaping {
  /** The character to look for to find an escape. */
  readonly lead: string;
  /** The bytes at which an escape may start. */
  readonly starts: Uint8Array;
  /** The bytes that cannot be inside the escaped text, and so mark where it begins and ends. */
  readonly stops: Uint8Array;
  /** What each byte means after `lead`, or 0: a short cut for `read`. */
  readonly pairs: Uint8Array;
  /** The escape at this offset, if there is one: its length, and the byte string that it stands for. */
  read(text: string, at: number): Escape | undefined;
  /** Escapes the quotation marks that a placeholder brings along. */
  write(text: string): string;
}

type Escape = readonly [length: number, meaning: string];

const character = (code: number): string =>
  code < 0x80 ? String.fromCharCode(code) : byteString(String.fromCodePoint(Math.min(code, 0x10ffff)));

const NO_PAIRS = new Uint8Array(256);
const JSON_PAIRS = new Uint8Array(256);
for (const [index, letter] of Buffer.from('"\\/bfnrt').entries())
  JSON_PAIRS[letter] = '"\\/\b\f\n\r\t'.charCodeAt(index);
const UNICODE_ESCAPE = /\\u(?:(d[89ab][\da-f]{2})\\u(d[c-f][\da-f]{2})|([\da-f]{4}))/iy;

export const BACKSLASHES: Escaping = {
  lead: "\\",
  starts: byteClass(/\\/),
  stops: byteClass(/["\n\0]/),
  pairs: JSON_PAIRS,
  read(text, at) {
    const paired = JSON_PAIRS[text.charCodeAt(at + 1)];
    if (paired) return [2, String.fromCharCode(paired)];
    const [, high, low, single] = matchAt(UNICODE_ESCAPE, text, at) ?? [];
    if (single) return [6, character(Number.parseInt(single, 16))];
    if (!high || !low) return undefined;
    return [12, byteString(String.fromCharCode(Number.parseInt(high, 16), Number.parseInt(low, 16)))];
  },
  write: (text) => text.replace(/["\\]/g, "\\$&"),
};

const NAMED_ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const ENTITY = /&(?:(amp|lt|gt|quot|apos)|#(\d{1,7}|x[\da-fA-F]{1,6}));/y;

export const ENTITIES: Escaping = {
  lead: "&",
  starts: byteClass(/&/),
  stops: byteClass(/["\n\0]/),
  pairs: NO_PAIRS,
  read(text, at) {
    const [whole, name = "", code] = matchAt(ENTITY, text, at) ?? [];
    return whole ? [whole.length, NAMED_ENTITIES[name] ?? character(Number(`0${code}`))] : undefined;
  },
  write: (text) => text.replaceAll("&", "&amp;").replaceAll('"', "&quot;"),
};

const hexDigit = (code: number): number =>
  "0123456789abcdef".indexOf(String.fromCharCode(code < 0x41 ? code : code | 0x20));

export const PERCENTS: Escaping = {
  lead: "%",
  starts: byteClass(/[%+]/),
  stops: byteClass(/["<>& \t\r\n\0]/),
  pairs: NO_PAIRS,
  read(text, at) {
    if (text[at] === "+") return [1, " "];
    const [high, low] = [hexDigit(text.charCodeAt(at + 1)), hexDigit(text.charCodeAt(at + 2))];
    return high < 0 || low < 0 ? undefined : [3, String.fromCharCode(high * 16 + low)];
  },
  write: encodeURIComponent,
};

const LINE_BREAK = /\r?\n(?=[A-Za-z\d+/])(?<=[A-Za-z\d+/]{60}\r?\n)/y;

/** The line breaks in base64 as MIME, PEM and GitHub write it. */
export const LINE_BREAKS: Escaping = {
  lead: "\n",
  starts: byteClass(/[\r\n]/),
  stops: byteClass(/[^A-Za-z\d+/=\r]/),
  pairs: NO_PAIRS,
  read(text, at) {
    const found = matchAt(LINE_BREAK, text, at);
    return found ? [found[0].length, ""] : undefined;
  },
  write: (text) => text,
};

/** Undoes one escaping in a byte string. */
export function unescaped(text: string, escaping: Escaping): string {
  let [result, copied] = ["", 0];
  for (let at = 0; at < text.length; at++) {
    const found = escaping.starts[text.charCodeAt(at)] ? escaping.read(text, at) : undefined;
    if (!found) continue;
    result += text.slice(copied, at) + found[1];
    copied = at + found[0];
    at = copied - 1;
  }
  return result + text.slice(copied);
}
