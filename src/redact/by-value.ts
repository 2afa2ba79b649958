import { REDACTED } from "../interaction/placeholders.ts";
import { PART_END } from "./decode.ts";
import { hasLetterAndDigit, isDistinctive, SHORTEST_SOUGHT } from "./looks.ts";
import { Needles } from "./needles.ts";
import { byteClass, byteString, bytesOf, fromByteString, type Span } from "./span.ts";

interface Spelling {
  readonly value: string;
  readonly rule: string;
  /** Present for base64: how many other bytes come before the secret in its first group of three. */
  readonly offset?: number;
}

/** A longer value is a document, which nothing echoes whole. It also bounds the cost of one comparison. */
const LONGEST_SOUGHT = 16 * 1024;

export const SEEN_ELSEWHERE = "a secret seen elsewhere";

const IN_BASE64 = byteClass(/[\w+/-]/);
const AFTER_ESCAPE = /\\(?:[\\/nrt]|u[\da-fA-F]{4})[\w+/-]{0,3}$/;
const SHORT_FIELD = /(?<=^|["=/])[\w.:~-]{3,7}(?=$|["&/])/g;
const [QUOTE, BACKSLASH, PERCENT, EQUALS] = Buffer.from('"\\%=');

/** The first character of base64 that depends only on what follows `offset` other bytes. */
const firstOwn = (offset: number): number => Math.ceil((offset * 4) / 3);

/** The secrets learned so far, and the search for their echoes. Escapes are the layers' business; base64 is ours. */
export class KnownValues {
  readonly #needles = new Needles<Spelling>();
  readonly #known = new Set<string>();
  readonly #short = new Set<string>();
  readonly #byStart = new Map<string, string[]>();

  /** Returns whether the value is new. */
  add(value: string, rule: string): boolean {
    if (this.#known.has(value) || value.length > LONGEST_SOUGHT) return false;
    this.#known.add(value);
    if (value.length < SHORTEST_SOUGHT && hasLetterAndDigit(value)) this.#short.add(value);
    if (isDistinctive(value)) this.#seek(value, rule);
    return true;
  }

  #seek(value: string, rule: string): void {
    const start = value.slice(0, SHORTEST_SOUGHT);
    if (!this.#byStart.get(start)?.push(value)) this.#byStart.set(start, [value]);
    // A form writes a space as a plus, and a header is Latin-1.
    const spellings = /[+ ]/.test(value) ? [value, value.replaceAll("+", " "), value.replaceAll(" ", "+")] : [value];
    if (/[\x80-\xff]/.test(value)) spellings.push(byteString(value), bytesOf(fromByteString(value)).toString("latin1"));
    for (const text of spellings) if (text.length >= SHORTEST_SOUGHT) this.#needles.add(text, { value, rule });
    for (const offset of [0, 1, 2]) {
      const encoded = btoa("\0".repeat(offset) + value);
      const own = encoded.slice(firstOwn(offset), Math.floor(((offset + value.length) * 4) / 3));
      this.#needles.add(own, { value, rule, offset });
      if (/[+/]/.test(own)) this.#needles.add(own.replaceAll("+", "-").replaceAll("/", "_"), { value, rule, offset });
    }
  }

  /** What is `received` must stay readable to a client; anything else must match whatever another key makes of it. */
  find(bytes: Buffer, isReceived: boolean): Span[] {
    const spans: Span[] = [];
    const strings = { until: 0, isOpen: false };
    this.#needles.search(bytes, (start, end, { value, rule, offset }) => {
      const span = { start, end, value, rule };
      // The next layer has the same base64 with its neighbours decoded.
      if (offset !== undefined && AFTER_ESCAPE.test(bytes.toString("latin1", Math.max(0, start - 9), start))) return 0;
      if (offset !== undefined) spans.push(inBase64(bytes, span, offset, isReceived));
      else spans.push(/^\d+$/.test(value) ? inNumber(bytes, span, strings) : span);
      return (spans.at(-1) as Span).end;
    });
    return spans;
  }

  /** The first part of a secret, with which a text that broke off ends. In a decoded layer each part may be the last. */
  findCut(bytes: Buffer): Span[] {
    const from = Math.max(0, bytes.length - LONGEST_SOUGHT);
    const text = bytes.toString("latin1", from);
    const spans: Span[] = [];
    for (let at = 0; at + SHORTEST_SOUGHT <= text.length; at++) {
      const candidates = this.#byStart.get(text.slice(at, at + SHORTEST_SOUGHT));
      if (!candidates) continue;
      const partEnd = text.indexOf(PART_END, at);
      const rest = text.slice(at, partEnd < 0 ? undefined : partEnd);
      const value = candidates.find((known) => known.length > rest.length && known.startsWith(rest));
      if (value)
        spans.push({ start: from + at, end: from + at + rest.length, value, rule: SEEN_ELSEWHERE, wildcard: true });
    }
    return spans;
  }

  /** A short secret counts only as a whole field of a request, where a replay would send something else. */
  findShort(bytes: Buffer): Span[] {
    if (this.#short.size === 0) return [];
    const text = bytes.toString("latin1");
    const spans: Span[] = [];
    for (const { 0: value, index: start } of text.matchAll(SHORT_FIELD)) {
      const end = start + value.length;
      if (!this.#short.has(value) || text[end + 1] === ":") continue;
      spans.push({ start, end, value, rule: SEEN_ELSEWHERE, wildcard: true });
    }
    return spans;
  }
}

/** Widens the characters that are the secret's alone to those that it shares with its neighbours. */
function inBase64(bytes: Buffer, own: Span, offset: number, isReceived: boolean): Span {
  const span = { ...own, wildcard: true };
  const start = own.start - firstOwn(offset);
  const before = bytes.subarray(Math.max(0, start - 2), Math.max(0, start));
  const isEscaped = before.at(-1) === BACKSLASH || before.includes(PERCENT as number);
  if (start < 0 || isEscaped || !bytes.subarray(start, own.start).every((byte) => IN_BASE64[byte])) return span;

  const groupsEnd = start + Math.ceil((offset + own.value.length) / 3) * 4;
  let end = own.end;
  while (IN_BASE64[bytes[end] ?? 0] && (!isReceived || end < groupsEnd)) end++;
  const isAlone =
    offset === 0 && !IN_BASE64[bytes[start - 1] ?? 0] && end - own.end <= 1 && !IN_BASE64[bytes[end] ?? 0];
  if (!isReceived || isAlone) {
    while (bytes[end] === EQUALS) end++;
    return { ...span, start, end };
  }
  const written = bytes.toString("latin1", start, end);
  const decoded = Buffer.from(written, "base64");
  decoded.write(sameLength(REDACTED, own.value.length), offset, "latin1");
  return {
    ...span,
    start,
    end,
    filler: decoded.toString(/[-_]/.test(written) ? "base64url" : "base64").slice(0, end - start),
  };
}

/** A placeholder of exactly this length. */
export function sameLength(placeholder: string, length: number): string {
  if (placeholder.length <= length) return placeholder.padEnd(length, "*");
  return placeholder.replace(/\D/g, "").padStart(length, "*").slice(-length);
}

/** The whole JSON number, if these digits are in one. `strings` remembers how far quotation marks have been counted. */
function inNumber(bytes: Buffer, span: Span, strings: { until: number; isOpen: boolean }): Span {
  const { start, end } = span;
  for (; strings.until < start; strings.until++) {
    const byte = bytes[strings.until];
    if (byte === BACKSLASH) strings.until++;
    else if (byte === QUOTE) strings.isOpen = !strings.isOpen;
    else if (byte === 0 || byte === 0x0a) strings.isOpen = false;
  }
  const before = /(?:":|[[,])\s*([\d.-]*)$/.exec(bytes.toString("latin1", Math.max(0, start - 128), start))?.[1];
  const after = /^[\d.eE+-]*(?=\s*[,}\]])/.exec(bytes.toString("latin1", end, end + 128))?.[0];
  if (strings.isOpen || before === undefined || after === undefined) return span;
  return { ...span, start: start - before.length, end: end + after.length, quote: '"', wildcard: true };
}
