import { literalPattern, mapStrings } from "../json-value.ts";
import type { Variant } from "./variants.ts";

const REFERENCE = /\{\{\s*saved\.([^\s{}]+)\s*\}\}/g;

/** The names of the saved values that these parts of a case refer to. */
export function namesUsedIn(...parts: readonly unknown[]): string[] {
  return [...new Set([...JSON.stringify(parts).matchAll(REFERENCE)].map(([, name]) => name as string))];
}

/** Puts saved values in. A string that is nothing but one reference becomes the value, whatever its type. */
export function withSaved(variant: Variant, saved: ReadonlyMap<string, unknown>): Variant {
  const textOf = (name: string): string => {
    const value = saved.get(name);
    return typeof value === "string" ? value : JSON.stringify(value);
  };
  const asText = (text: string, quote = (part: string): string => part): string =>
    text.replace(REFERENCE, (_, name: string) => quote(textOf(name)));
  const asValue = (text: string): unknown => {
    const [first] = text.matchAll(REFERENCE);
    return first?.[0] === text ? saved.get(first[1] as string) : asText(text);
  };
  const fill = (key: string, value: unknown): unknown => {
    if (key === "pattern") return asText(value as string, literalPattern);
    // Only a tool's input can hold other types than text: a prompt's cannot.
    const takesAnyType =
      ["expected", "body", "schema"].includes(key) || (key === "input" && variant.type === "callTool");
    return mapStrings(value, takesAnyType ? asValue : (text) => asText(text));
  };
  return Object.fromEntries(Object.entries(variant).map(([key, value]) => [key, fill(key, value)])) as Variant;
}
