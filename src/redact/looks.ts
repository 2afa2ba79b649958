// What can be told of a value from its looks alone.
import { fromByteString } from "./span.ts";

/** A shorter value turns up in other text by chance. */
export const SHORTEST_SOUGHT = 8;

/** What every stand-in for an environment variable holds: one for text, one where only hex or digits will do. */
export const STAND_IN_MARKS = { text: "OFFTAPESTANDIN", hex: "0ff7a9e0", digits: "100000000000" } as const;

const PLACEHOLDER = /^(?:[A-Za-z]{1,12} )?(?:\[redacted(?:-\d+)?\]\**|\*+\d*)$/;
const JWT_WITHOUT_SIGNATURE = /\.redacted(?:-\d+_*)?$/;
const NO_VALUE = /^(?:true|false|null|undefined|none|include|omit|same-origin|bearer|basic)?$/i;
/** As in `"cookie": "^1.0.2"`, a dependency. */
const VERSION = /^[~^]?\d{1,3}\.\d{1,3}\.\d{1,3}$/;
const TEMPLATE = /^(?:\$\{[\w.:-]+\}|\$?\{\{ ?[\w.-]+ ?\}\})$/;

/** Whether redaction wrote this. */
export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value) || JWT_WITHOUT_SIGNATURE.test(value.slice(-32));
}

export function isStandIn(value: string): boolean {
  const { text, hex, digits } = STAND_IN_MARKS;
  return value.includes(text) || value.startsWith(hex) || value === digits;
}

/** Whether this is nothing to hide, even under a secret name. */
export function isBlank(value: string): boolean {
  return NO_VALUE.test(value) || VERSION.test(value) || TEMPLATE.test(value) || isPlaceholder(value);
}

/** The names among a stored request's `credentials` that hold a real value, as in a cassette edited by hand. */
export function filledCredentials(credentials: Readonly<Record<string, string>> = {}): string[] {
  const isFilled = (value: string): boolean => !isBlank(value) && !value.split(" ").every(isPlaceholder);
  return Object.entries(credentials).flatMap(([name, value]) => (isFilled(value) ? name : []));
}

/** A word, a short pair of words or a small number: text that means something else elsewhere. */
function isWordLike(value: string): boolean {
  if (value.length > 48) return false;
  const text = /[\x80-\xff]/.test(value) ? fromByteString(value) : value;
  return /^[\s"'(]*(?:\p{Lu}?[\p{Ll}\p{Lo}]{0,14}|\p{Lu}{1,15}|[a-z]{1,6}[_ ][a-z]{1,5}|[\d.]{1,11})[\s"').,:!?]*$/u.test(
    text,
  );
}

/** Such as the "is too short" that an API puts under `password`. */
export const isSentence = (value: string): boolean => value.includes(" ") && /^[A-Za-z ,.'!?]+$/.test(value);

/** Whether other text that holds this value is an echo of it and no coincidence. */
export function isDistinctive(value: string): boolean {
  return value.length >= SHORTEST_SOUGHT && !isWordLike(value) && value.replaceAll(value.charAt(0), "") !== "";
}

export const hasLetterAndDigit = (value: string): boolean => /\d/.test(value) && /[A-Za-z]/.test(value);

/** Whether a machine made this up: it is long, and changes often between digits, small letters and capitals. */
export function looksRandom(value: string): boolean {
  if (value.length < 16 || /[ \n@]/.test(value)) return false;
  const changes = value.slice(0, 256).match(/[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])/g);
  return (changes?.length ?? 0) >= 4;
}

/** For a value in a place that also holds words such as `oauth2` and `skipped`. */
export const isPasswordLike = (value: string): boolean =>
  /^\S{8,128}$/.test(value) && hasLetterAndDigit(value) && /[^a-z\d_-]|\d\d/.test(value);

/** For a value in a place that also holds preferences, dates and the names of files. */
export function mayBeKey(value: string): boolean {
  return (
    looksRandom(value) || (/^(?!\d{4}-\d\d)[\w+=-]{12}[\w+=-]*$/.test(value) && /[A-Z\d]|secret|key|token/.test(value))
  );
}

/** Such as the address of a token endpoint, which a client must be able to follow. Other rules still look inside it. */
export function isPlainLink(value: string): boolean {
  return /^https?:\/\//.test(value) && !value.split(/[/?&=]/).some(looksRandom);
}

/** By its length, its first digit and its Luhn check digit. */
export function isCardNumber(value: string): boolean {
  if (!/^[2-6](?:[ -]?\d){12,18}$/.test(value)) return false;
  const digits = [...value.replace(/\D/g, "")].reverse().map(Number);
  const sum = digits.reduce(
    (total, digit, place) => total + (place % 2 ? ((digit * 2) % 10) + Number(digit > 4) : digit),
    0,
  );
  return sum % 10 === 0;
}
