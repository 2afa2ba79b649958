import { looksLikeId } from "../match/changing-values.ts";
import { ARRAY, BYTES, type Fields, OBJECT, parentOf, TEXT } from "../match/fields.ts";
import { showValues } from "../match/show-values.ts";
import { isWholeWildcard } from "../match/wildcards.ts";

export interface Change {
  readonly severity: "failure" | "note";
  readonly field: string;
  readonly message: string;
}

/** The types seen at each place, where all the items of a list, and all keys that are ids, are the one place `*`. */
type Structure = Map<string, Set<string>>;

/** A redacted value may have had any type. */
const ANY = "any";
const KINDS: Readonly<Record<string, string>> = {
  [TEXT]: "string",
  [OBJECT]: "object",
  [ARRAY]: "array",
  [BYTES]: "text",
};

export const hasPlaceholder = (name: string): boolean => name.includes("[redacted");

/** What would break a program: all changes but those of a body's values. */
export function structuralChanges(before: Fields, after: Fields): Change[] {
  const changed = (field: string): Change[] => {
    if (before.get(field) === after.get(field)) return [];
    const { recorded = "none", live = "none" } = showValues(before.get(field), after.get(field));
    return [{ severity: "failure", field, message: `changed from ${recorded} to ${live}` }];
  };
  // The body of an error is another thing altogether: listing its fields would bury the cause.
  const head = [["status"], ["content-type", "grpc-status", "error"]].map((fields) => fields.flatMap(changed));
  return head.find((changes) => changes.length > 0) ?? bodyChanges(structureOf(before), structureOf(after));
}

function bodyChanges(before: Structure, after: Structure): Change[] {
  const changes: Change[] = [];
  for (const [field, types] of before) {
    const now = after.get(field);
    if (now) changes.push(...typeChange(field, types, now));
    else if (isTelling(field, after))
      changes.push({ severity: "failure", field, message: `removed (was ${list(types)})` });
  }
  const added = new Set<string>();
  for (const [field, types] of after) {
    if (before.has(field) || !(added.has(parentOf(field)) || isTelling(field, before))) continue;
    added.add(field);
    changes.push({ severity: "note", field, message: `added (${list(types)})` });
  }
  return changes;
}

/** Whether the lack of `field` means anything: an empty list says nothing of its items, nor a null of its fields. */
function isTelling(field: string, lacking: Structure): boolean {
  const parent = parentOf(field);
  return !field.endsWith(".*") && (parent === "" || lacking.get(parent)?.has("object") === true);
}

function typeChange(field: string, before: Set<string>, after: Set<string>): Change[] {
  if (before.has(ANY) || after.has(ANY) || [...after].every((type) => before.has(type))) return [];
  // A null that has come to hold a value, or one among values of the old type, is an optional field at work.
  const isOptional =
    list(before) === "null" || (after.size > 1 && [...after].every((type) => type === "null" || before.has(type)));
  return [
    {
      severity: isOptional ? "note" : "failure",
      field,
      message: `type changed from ${list(before)} to ${list(after)}`,
    },
  ];
}

function structureOf(fields: Fields): Structure {
  const structure: Structure = new Map();
  const places = new Map<string, string>();
  for (const [name, value] of fields) {
    if (!name.startsWith("body")) continue;
    const parent = parentOf(name);
    const key = name.slice(parent.length + 1);
    const isItem = fields.get(parent) === ARRAY || hasPlaceholder(key) || (looksLikeId(key) && /\d{3}|^\d+$/.test(key));
    const place = parent === "" ? name : `${places.get(parent) ?? parent}.${isItem ? "*" : key}`;
    if (value === OBJECT || value === ARRAY) places.set(name, place);
    structure.set(place, (structure.get(place) ?? new Set<string>()).add(typeOf(value)));
  }
  return structure;
}

function typeOf(value: string): string {
  if (isWholeWildcard(value) || /^"\[redacted-\d+\]$/.test(value)) return ANY;
  return KINDS[value[0] as string] ?? (value.endsWith("null") ? "null" : /^#[tf]/.test(value) ? "boolean" : "number");
}

const list = (types: Set<string>): string => [...types].sort().join(" or ");
