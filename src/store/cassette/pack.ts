import { BACKSLASH, COLON, COMMA, OPEN_OBJECT, QUOTE, TO_CLOSING } from "../../interaction/json.ts";

export const SPACE = 0x20;
export const CLOSE_OBJECT = 0x7d;
/** Setting this bit turns `[` into `{`, `]` into `}`, and a letter to lower case. */
export const CURLY = 0x20;
const MINUS = 0x2d;
const DOT = 0x2e;
const PLUS = 0x2b;
const ZERO = 0x30;
const LETTER_E = 0x65;

const ESCAPE = /^(?:["\\/bfnrt]|u[\da-fA-F]{4})/;
const LITERALS = ["true", "false", "null"].map((word) => Buffer.from(word));

/** What the grammar allows next. */
const VALUE = 0;
const KEY = 1;
const AFTER_KEY = 2;
const AFTER_VALUE = 3;

export interface Packed {
  readonly bytes: Buffer;
  length: number;
}

/**
 * Checks the JSON value at `start`, appends it to `packed` without its white space, and returns where it ends.
 * This one pass over the bytes takes less time than `JSON.parse` would for the check alone.
 */
export function packValue(file: Buffer, start: number, packed: Packed): number {
  const { bytes } = packed;
  const opened: number[] = [];
  let { length } = packed;
  let next = VALUE;
  let at = start;
  while (next !== AFTER_VALUE || opened.length > 0) {
    let byte = file[at++] as number;
    while (byte === SPACE || byte === 0x0a || byte === 0x0d || byte === 0x09) byte = file[at++] as number;
    bytes[length++] = byte;

    if (byte === QUOTE && next <= KEY) {
      do {
        byte = file[at++] as number;
        bytes[length++] = byte;
        if (byte === BACKSLASH) bytes[length++] = escapeAt(file, at++);
        else if (!(byte >= SPACE)) fail();
      } while (byte !== QUOTE);
      next = next === KEY ? AFTER_KEY : AFTER_VALUE;
    } else if (byte === COLON && next === AFTER_KEY) {
      next = VALUE;
    } else if (byte === COMMA && next === AFTER_VALUE) {
      next = opened[opened.length - 1] === OPEN_OBJECT ? KEY : VALUE;
    } else if ((byte | CURLY) === CLOSE_OBJECT) {
      const opening = byte - TO_CLOSING;
      if (opened.pop() !== opening || (next !== AFTER_VALUE && bytes[length - 2] !== opening)) fail();
      next = AFTER_VALUE;
    } else if (next !== VALUE) {
      fail();
    } else if ((byte | CURLY) === OPEN_OBJECT) {
      opened.push(byte);
      next = byte === OPEN_OBJECT ? KEY : VALUE;
    } else {
      const end = byte > COLON ? endOfLiteral(file, at - 1) : endOfNumber(file, at - 1);
      while (at < end) bytes[length++] = file[at++] as number;
      next = AFTER_VALUE;
    }
  }
  packed.length = length;
  return at;
}

export function holds(file: Buffer, start: number, word: Buffer): boolean {
  for (let offset = 0; offset < word.length; offset++) if (file[start + offset] !== word[offset]) return false;
  return true;
}

function escapeAt(file: Buffer, at: number): number {
  const byte = file[at] as number;
  const isCommon = byte === QUOTE || byte === BACKSLASH || byte === 0x6e;
  return isCommon || ESCAPE.test(file.toString("latin1", at, at + 5)) ? byte : fail();
}

function endOfLiteral(file: Buffer, start: number): number {
  for (const word of LITERALS) if (holds(file, start, word)) return start + word.length;
  return fail();
}

function endOfNumber(file: Buffer, start: number): number {
  let at = file[start] === MINUS ? start + 1 : start;
  at = file[at] === ZERO ? at + 1 : endOfDigits(file, at);
  if (file[at] === DOT) at = endOfDigits(file, at + 1);
  if (((file[at] as number) | CURLY) !== LETTER_E) return at;
  return endOfDigits(file, file[at + 1] === PLUS || file[at + 1] === MINUS ? at + 2 : at + 1);
}

function endOfDigits(file: Buffer, start: number): number {
  let at = start;
  while ((file[at] as number) >= ZERO && (file[at] as number) < COLON) at++;
  return at > start ? at : fail();
}

function fail(): never {
  throw new SyntaxError("not JSON");
}
