import * as v from "valibot";
import { kindOf } from "../input/quote.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

/** The keys and array positions that lead to a value. */
export type Steps = readonly string[];

export const isPosition = (step: string): boolean => /^(\d+|\*)$/.test(step);

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Any object, as it is. Valibot's own object schemas take arrays too, and drop a key named `constructor`. */
export const anyObject = v.pipe(
  v.any(),
  v.check(isObject, (issue) => `expected an object, found ${kindOf(issue.input)}`),
  v.metadata({ type: "object" }),
) as v.GenericSchema<JsonObject>;

/** The value of text that is a JSON object or array. Any other text stays as it is. */
export function parseBody(text: string): unknown {
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** `undefined` when there is nothing there. */
export function valueAt(root: unknown, steps: Steps): unknown {
  let value = root;
  for (const step of steps) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as JsonObject)[step];
  }
  return value;
}

/** A copy in which `change` has replaced every string. */
export function mapStrings(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]));
}

/** A regular expression's source that matches exactly this text, with or without the `u` flag. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}
