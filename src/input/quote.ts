// What a message may say of a file's content. Any part of a damaged file may be a secret, or megabytes long, and the
// message is bound for a public log.

const LONGEST_NAME = 48;
const LONGEST_MESSAGE = 400;
const NAME_START = new RegExp(String.raw`^[\p{L}\d$_.*@ -]{0,${LONGEST_NAME}}`, "u");

/** Stands for a value in a message: "text", "a list". */
export function kindOf(value: unknown): string {
  if (value === null || typeof value === "boolean") return String(value);
  if (value === undefined) return "nothing";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "an object";
  return typeof value === "string" ? "text" : `a ${typeof value}`;
}

/** As much of a key or a keyword as still reads like a name. */
export function excerpt(name: string): string {
  const [start] = NAME_START.exec(name) as RegExpExecArray;
  return withoutTokens(start) + (start.length < name.length ? "…" : "");
}

/** For the words of a parser or a schema, which may quote the file. */
export function discreet(message: string): string {
  return withoutTokens(message.slice(0, LONGEST_MESSAGE)) + (message.length > LONGEST_MESSAGE ? "…" : "");
}

function withoutTokens(text: string): string {
  return text.replace(/[a-z\d]{12,}/gi, (word) => (/\d/.test(word) ? "…" : word));
}
