import { isUtf8 } from "node:buffer";

/**
 * A request taken apart for comparing, by the names that `--ignore` uses: `query.page`, `body.items.0.id`.
 * Each value starts with one character for its kind, so that the string "1" is not the number 1.
 */
export type Fields = Map<string, string>;

export const TEXT = '"';
/** A JSON number or literal, exactly as written. */
export const TOKEN = "#";
export const OBJECT = "{";
export const ARRAY = "[";
/** One character a byte. */
export const BYTES = "b";
/** The salted digest of a hidden path segment. */
export const DIGEST = "~";
/** The whole value of a field whose presence counts and whose content does not. */
export const PRESENT = "?";

/** A key as one step of a field's name. Escaping keeps `{"a.b":1}` apart from `{"a":{"b":1}}`. */
export function step(key: string): string {
  return /[.#\\]/.test(key) ? key.replace(/[.#\\]/g, "\\$&") : key;
}

const SEGMENT_FIELDS: string[] = [];

/** The name of the path segment at `index`. A name that is built afresh has to be hashed afresh, so each is kept. */
export function segmentField(index: number): string {
  SEGMENT_FIELDS[index] ??= `path.${index + 1}`;
  return SEGMENT_FIELDS[index];
}

/** Gives `name`, and then `name#2`, `name#3` for a key that repeats, so that the order within one key counts. */
export function namer(fields: Fields): (name: string) => string {
  let repeats: Map<string, number> | undefined;
  return (name) => {
    if (!fields.has(name)) return name;
    repeats ??= new Map();
    const count = (repeats.get(name) ?? 1) + 1;
    repeats.set(name, count);
    return `${name}#${count}`;
  };
}

export function bytesValue(bytes: Buffer): string {
  return BYTES + bytes.toString("latin1");
}

/** A value's content as text, or `undefined` for bytes that are not UTF-8. */
export function textOf(value: string): string | undefined {
  if (value[0] !== BYTES) return value.slice(1);
  const bytes = Buffer.from(value.slice(1), "latin1");
  return isUtf8(bytes) ? bytes.toString() : undefined;
}

/** One string for all of `fields`, whatever their order. */
export function serialize(fields: Fields): string {
  let text = "";
  for (const name of [...fields.keys()].sort()) {
    const value = fields.get(name) as string;
    text += `${name.length}:${name}${value.length}:${value}`;
  }
  return text;
}

/** `body.items.0` gives `body.items`, and `body` gives the empty name. */
export function parentOf(name: string): string {
  let dot = name.lastIndexOf(".");
  while (dot > 0 && name[dot - 1] === "\\") dot = name.lastIndexOf(".", dot - 1);
  return name.slice(0, Math.max(dot, 0));
}
