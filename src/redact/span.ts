/**
 * A byte string has one character for each byte, so its offsets are those of the bytes, whatever their encoding.
 * Secrets and the text around them are held this way throughout this folder.
 */
export const byteString = (text: string): string => Buffer.from(text).toString("latin1");
export const bytesOf = (text: string): Buffer => Buffer.from(text, "latin1");
export const fromByteString = (text: string): string => bytesOf(text).toString();

/** `trim` would also take the byte A0, which ends many characters in UTF-8. */
export const trimmed = (text: string): string => text.replace(/^[\t-\r ]+|(?<![\t-\r ])[\t-\r ]+$/g, "");

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** A stretch of bytes that holds a secret. */
export interface Span extends Range {
  /** Why it is one, in words that do not give it away. */
  readonly rule: string;
  /** The secret, with the escapes of this place undone. */
  readonly value: string;
  /** The place is only often secret, as a cookie is, so the value is sought elsewhere only if it looks like a key. */
  readonly doubtful?: boolean;
  /** It must match anything at replay, since a stand-in would not be spelled the same here. */
  readonly wildcard?: boolean;
  /** It is a JSON number, so its placeholder needs this quotation mark. */
  readonly quote?: string;
  /** What to write in place of a placeholder, which would break the base64 around it. */
  readonly filler?: string;
}

export const NO_SPANS: readonly Span[] = [];

export interface Edit extends Range {
  /** A byte string. */
  readonly text: string;
}

/** In order and without overlaps. Of ranges that overlap, the first and longest takes in the rest. */
export function merge<R extends Range>(ranges: readonly R[]): R[] {
  if (ranges.length < 2) return [...ranges];
  const merged: R[] = [];
  for (const range of ranges.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = merged.at(-1);
    if (!last || range.start >= last.end) merged.push(range);
    else if (range.end > last.end) merged[merged.length - 1] = { ...last, end: range.end };
  }
  return merged;
}

/** `edits` are in order and do not overlap. */
export function applyEdits(bytes: Buffer, edits: readonly Edit[]): Buffer {
  if (edits.length === 0) return bytes;
  const growth = edits.reduce((sum, { start, end, text }) => sum + text.length - (end - start), 0);
  const edited = Buffer.allocUnsafe(bytes.length + growth);
  let [read, written] = [0, 0];
  for (const { start, end, text } of edits) {
    written += bytes.copy(edited, written, read, start);
    written += edited.write(text, written, "latin1");
    read = end;
  }
  bytes.copy(edited, written, read);
  return edited;
}

/** The offsets of `edits` count the bytes of `text` in UTF-8. */
export function editText(text: string, edits: readonly Edit[]): string {
  return edits.length === 0 ? text : applyEdits(Buffer.from(text), edits).toString();
}

/** The last of `count` rising offsets that is not past `limit`, by its index. */
export function lastUpTo(count: number, offsetAt: (index: number) => number, limit: number): number {
  let [last, past] = [0, count];
  while (past - last > 1) {
    const middle = (last + past) >> 1;
    if (offsetAt(middle) <= limit) last = middle;
    else past = middle;
  }
  return last;
}

/** Matches a sticky pattern at one offset. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString("latin1");

/** A table with a 1 for each byte that `pattern` matches. */
export function byteClass(pattern: RegExp): Uint8Array {
  const table = new Uint8Array(256);
  for (const character of EVERY_BYTE.match(new RegExp(pattern, "g")) ?? []) table[character.charCodeAt(0)] = 1;
  return table;
}
