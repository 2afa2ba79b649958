/** Each callback gets offsets into the text, so that a caller can read or replace a token and leave the rest alone. */
export interface JsonVisitor {
  open(kind: "object" | "array", start: number): void;
  close(end: number): void;
  /** The offsets of a key or a string include its quotes. */
  key(start: number, end: number): void;
  value(kind: "string" | "number" | "literal", start: number, end: number): void;
}

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
export const OPEN_OBJECT = 0x7b;
const BOM = 0xfeff;
/** `]` and `}` each lie two code points after their opening bracket. */
export const TO_CLOSING = 2;
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const LITERAL = /true|false|null/y;

/**
 * Visits the tokens of one JSON document, and returns whether it was one; the visitor may have been called either way.
 * `JSON.parse` will not do: it rounds numbers, drops duplicate keys and forgets where things stood.
 * This takes linear time and does not recurse, however deep the text.
 */
export function walkJson(text: string, visitor: JsonVisitor): boolean {
  const opened: number[] = [];
  let at = text.charCodeAt(0) === BOM ? 1 : 0;
  let expectsKey = false;
  for (;;) {
    at = skipSpace(text, at);
    if (expectsKey) {
      const end = text.charCodeAt(at) === QUOTE ? endOfString(text, at) : 0;
      if (end === 0) return false;
      visitor.key(at, end);
      at = skipSpace(text, end);
      if (text.charCodeAt(at) !== COLON) return false;
      at = skipSpace(text, at + 1);
    }

    const first = text.charCodeAt(at);
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      visitor.open(first === OPEN_OBJECT ? "object" : "array", at);
      opened.push(first);
      at = skipSpace(text, at + 1);
      expectsKey = first === OPEN_OBJECT;
      if (text.charCodeAt(at) !== first + TO_CLOSING) continue;
    } else {
      const kind = first === QUOTE ? "string" : first > COLON ? "literal" : "number";
      const end = kind === "string" ? endOfString(text, at) : endOf(kind === "number" ? NUMBER : LITERAL, text, at);
      if (end === 0) return false;
      visitor.value(kind, at, end);
      at = end;
    }

    for (;;) {
      at = skipSpace(text, at);
      if (opened.length === 0) return at === text.length;
      const container = opened[opened.length - 1] as number;
      const next = text.charCodeAt(at++);
      expectsKey = container === OPEN_OBJECT;
      if (next === COMMA) break;
      if (next !== container + TO_CLOSING) return false;
      opened.pop();
      visitor.close(at);
    }
  }
}

/** The text of the key or string token at these offsets. One with a broken escape is returned as written. */
export function jsonString(text: string, start: number, end: number): string {
  const written = text.slice(start + 1, end - 1);
  if (!written.includes("\\")) return written;
  try {
    return JSON.parse(text.slice(start, end));
  } catch {
    return written;
  }
}

function skipSpace(text: string, from: number): number {
  let at = from;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 0x20 || (code !== 0x20 && code !== 0x0a && code !== 0x0d && code !== 0x09)) break;
  }
  return at;
}

/** 0 when the string never ends. */
export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return 0;
}

function endOf(token: RegExp, text: string, start: number): number {
  token.lastIndex = start;
  return token.test(text) ? token.lastIndex : 0;
}
