import { REDACTED } from "../interaction/placeholders.ts";
import { ARRAY, OBJECT, TOKEN } from "./fields.ts";

export const hasWildcard = (text: string): boolean => text.includes(REDACTED);

/** Whether `text` is `pattern` with any text at each `[redacted]`. Linear: the first fit of each piece is the best. */
export function fitsPattern(pattern: string, text: string): boolean {
  const pieces = pattern.split(REDACTED);
  const first = pieces.shift() as string;
  const last = pieces.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

export const isWholeWildcard = (value: string): boolean => value.length === REDACTED.length + 1 && hasWildcard(value);

/** Whether a live value can stand where a secret stood. An empty or null one is a credential that is now absent. */
export function isFilled(value: string): boolean {
  return value.length > 1 && value !== `${TOKEN}null` && value[0] !== OBJECT && value[0] !== ARRAY;
}

/** Whether a live field's value matches the stored one. */
export function fitsValue(stored: string, live: string): boolean {
  return isWholeWildcard(stored) ? isFilled(live) : fitsPattern(stored, live);
}
