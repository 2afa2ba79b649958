/** Values that differ on every run, each with a pattern that a user can pass to `--ignore-pattern`. */
const CHANGING_VALUES: readonly { readonly name: string; readonly pattern: string }[] = [
  { name: "a UUID", pattern: "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}" },
  { name: "a time", pattern: String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?` },
  { name: "a time", pattern: String.raw`\w{3},? (\d\d \w{3}|\w{3} \d\d) \d{4} \d\d:\d\d:\d\d` },
  { name: "a time", pattern: String.raw`\d\d?/\d\d?/\d{4},? \d\d?:\d\d(:\d\d)?(\s[AP]M)?` },
  { name: "a date", pattern: String.raw`\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}` },
  { name: "a time", pattern: String.raw`\d\d?:\d\d:\d\d(\s[AP]M)?` },
  { name: "a time", pattern: String.raw`\b[12]\d{9}(\d{3}){0,3}(\.\d+)?\b` },
  { name: "a nonce", pattern: String.raw`\b([0-9a-f]{16,}|0\.\d{10,})\b` },
];

const CHANGING_NAME = /^(_|t|ts|cb|r|rand|random|state|(.*[_-])?(nonce|timestamp|uuid|cache_?bust(er)?))$/i;
const LONGEST_ID = 128;

/** What kind of changing value both of these are as a whole, if any. `key` is the last step of their field's name. */
export function changingKind(key: string, recorded: string | undefined, live: string): string | undefined {
  const values = recorded === undefined ? [live] : [recorded, live];
  if (recorded === live || values.some((value) => value.length > LONGEST_ID)) return undefined;
  const known = CHANGING_VALUES.find(({ pattern }) =>
    values.every((value) => new RegExp(`^(?:${pattern})$`).test(value)),
  );
  if (known) return known.name;
  return CHANGING_NAME.test(key) || values.every(isRandom) ? "a nonce" : undefined;
}

/** The pattern for the changing text in which alone two longer values differ, if there is one. */
export function changingPart(recorded: string, live: string): (typeof CHANGING_VALUES)[number] | undefined {
  if (recorded === live) return undefined;
  return CHANGING_VALUES.find(({ pattern }) => {
    const changing = new RegExp(pattern, "g");
    return recorded.replace(changing, "") === live.replace(changing, "");
  });
}

/** One long word in which letters and digits alternate, as they do not in `ord_1001`. */
function isRandom(value: string): boolean {
  return /^[\w+/=-]{10,}$/.test(value) && (value.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 2;
}

/** Whether a path segment or a key names one thing among many (`ord_17`, a date) and not a part of the API (`v2`). */
export function looksLikeId(word: string): boolean {
  const isMixedCase = word.length >= 12 && (word.match(/[a-z][A-Z]/g)?.length ?? 0) >= word.length / 5;
  return (
    isMixedCase || (/\d/.test(word) && !/^(v\d[\w.]*|[a-z]+[_-]?\d|oauth\d|(sha|md|base|ipv|utf|iso)\d+)$/i.test(word))
  );
}
