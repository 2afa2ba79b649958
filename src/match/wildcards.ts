import { REDACTED } from "../interaction/placeholders.ts";
import { ARRAY, OBJECT, TOKEN } from "./fields.ts";

export const hasWildcard = (text: string): boolean => text.includes(REDACTED);

/** A secret in a text ends where its value does. Each row: what stands around one, and what is past its end. */
const ENCLOSURES: readonly (readonly [around: RegExp, overrun: RegExp])[] = [
  [/\0"/, /(?<!\\)"/],
  [/\0\\"/, /(?<!\\\\)"/],
  [/'\0'/, /(?<!['\\])'(?!')/],
  [/\0<\//, /</],
  [/(?:[?&]|&amp;)[\w.%[\]-]+=\0/, /[&#\n]/],
  [/=\0;/, /;/],
  // The lines of a PEM key, or of other base64, are one value.
  [/[=:] ?\0(?:$|\r?\n)/, /^(?!-----BEGIN |[A-Za-z\d+/]{40}).*\r?\n/],
];
const CONTEXT = 48;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what tells binary from text
const BINARY = /[\0-\x08\x0e-\x1f]/;

/** Whether `filling` runs past the secret's place, and so holds more than another secret. */
function overruns(before: string, filling: string, after: string): boolean {
  const around = `${before.slice(-CONTEXT)}\0${after.slice(0, 2)}`;
  // In protobuf a secret starts with its length, which can be any character.
  const value = filling.replace(/^[\x80-\xff]*[\n"#&';<]/, "");
  return ENCLOSURES.some(([place, overrun]) => place.test(around) && overrun.test(value));
}

/** Whether `text` is `pattern` with any one value at each `[redacted]`. Linear: the first fit of each piece is the best. */
export function fitsPattern(pattern: string, text: string): boolean {
  const pieces = pattern.split(REDACTED);
  const first = pieces.shift() as string;
  if (pieces.length === 0) return pattern === text;
  if (!text.startsWith(first)) return false;
  const isText = !BINARY.test(pattern);
  let at = first.length;
  return pieces.every((piece, index) => {
    const found = index < pieces.length - 1 ? text.indexOf(piece, at) : text.length - piece.length;
    if (found < at || !text.startsWith(piece, found)) return false;
    const filling = text.slice(at, found);
    at = found + piece.length;
    return !(isText && overruns(pieces[index - 1] ?? first, filling, piece));
  });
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
