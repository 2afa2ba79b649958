import { digester } from "../interaction/placeholders.ts";
import type { Interaction, Recording, StoredRequest } from "../interaction/types.ts";
import { isVolatileResponseHeader } from "../interaction/volatile.ts";
import { looksLikeId } from "../match/changing-values.ts";
import { type Difference, fieldDifferences } from "../match/differences.ts";
import { DIGEST, type Fields, PRESENT, TEXT } from "../match/fields.ts";
import { messageFields, requestFields } from "../match/request-fields.ts";
import { applyRules, compileRules, type MatchSettings, type Rules } from "../match/rules.ts";
import { showValues } from "../match/show-values.ts";
import { outcomeFields } from "./outcome-fields.ts";
import { pairRequests } from "./requests.ts";
import { structuralChanges } from "./structure.ts";

export interface FieldChange {
  readonly field: string;
  readonly message: string;
}

/** `before` and `after` are numbers in `offtape show`. */
export interface InteractionChange {
  readonly kind: "added" | "removed" | "changed";
  readonly before?: number;
  readonly after?: number;
  readonly method: string;
  readonly url: string;
  readonly fields: readonly FieldChange[];
}

export interface DiffOptions {
  readonly settings: MatchSettings;
  /** Leaves out changed values, as drift does. */
  readonly structureOnly: boolean;
}

/** What differs between two recordings. Timings and volatile headers do not count. */
export function diffRecordings(
  old: Recording,
  now: Recording,
  { settings, structureOnly }: DiffOptions,
): InteractionChange[] {
  const rules = compileRules(
    arePathsComparable(old, now) ? settings : { ...settings, ignore: [...settings.ignore, "path.*"] },
  );
  const digest = digester((hidesPaths(old) ? old : now).info.salt);
  const isSame = (a: string, b: string): boolean =>
    a === b ||
    (a[0] === DIGEST && a === DIGEST + digest(b.slice(1))) ||
    (b[0] === DIGEST && b === DIGEST + digest(a.slice(1)));
  const requestChanges = (before: number, after: number): Difference[] =>
    fieldDifferences(sentFields(old.at(before), rules), sentFields(now.at(after), rules), isSame);

  const { pairs, removed, added } = pairRequests([requestsOf(old), requestsOf(now)], rules, digest, (before, after) => {
    const path = requestChanges(before, after).filter(({ field }) => field.startsWith("path."));
    // A hidden segment cannot be told from an id, so one may differ, though not the first.
    const isId = (value = ""): boolean =>
      value[0] === DIGEST ? path.length === 1 && path[0]?.field !== "path.1" : looksLikeId(value.slice(1));
    return path.every(({ recorded, live }) => isId(recorded) && isId(live));
  });

  const entry = (
    kind: InteractionChange["kind"],
    { request }: Interaction,
    rest: Partial<InteractionChange>,
  ): InteractionChange => ({
    kind,
    method: request.method,
    url: request.url,
    fields: [],
    ...rest,
  });
  const changed = pairs.flatMap(([before, after]) => {
    const [was, is] = [old.at(before), now.at(after)];
    const fields = [
      ...(structureOnly ? [] : requestChanges(before, after).map((change) => valueChange("request", change))),
      ...responseChanges(was, is, rules, structureOnly),
    ];
    return fields.length > 0 ? [entry("changed", is, { before: before + 1, after: after + 1, fields })] : [];
  });
  return [
    ...changed,
    ...removed.map((before) => entry("removed", old.at(before), { before: before + 1 })),
    ...added.map((after) => entry("added", now.at(after), { after: after + 1 })),
  ];
}

/** Digests made with different salts say nothing about each other. */
export function arePathsComparable(old: Recording, now: Recording): boolean {
  return old.info.salt === now.info.salt || !hidesPaths(old) || !hidesPaths(now);
}

function hidesPaths(recording: Recording): boolean {
  for (const { request } of recording.calls()) if (request.pathDigests) return true;
  return false;
}

function* requestsOf(recording: Recording): Iterable<StoredRequest> {
  for (const { request } of recording.calls()) yield request;
}

/** All that the client sent: the request, its credentials, and its side of a conversation. */
function sentFields({ request, outcome }: Interaction, rules: Rules): Fields {
  const fields = requestFields(request, rules);
  for (const name of Object.keys(request.credentials ?? {})) fields.set(`credential.${name}`, PRESENT);
  const frames = outcome.frames ?? [];
  for (const [index, { data }] of frames.filter(({ from }) => from === "client").entries()) {
    for (const [name, value] of applyRules(messageFields(data, ""), rules))
      fields.set(`message.${index + 1}.${name}`, value);
  }
  return fields;
}

function responseChanges(was: Interaction, is: Interaction, rules: Rules, structureOnly: boolean): FieldChange[] {
  const [before, after] = [answerFields(was, rules), answerFields(is, rules)];
  const structural = structuralChanges(before, after).map(({ field, message }) => ({
    field: `response.${field}`,
    message,
  }));
  if (structureOnly) return structural;
  const named = new Set(structural.map(({ field }) => field));
  const values = fieldDifferences(before, after, Object.is).map((change) => valueChange("response", change));
  return [
    ...structural,
    ...values.filter(({ field }) => !named.has(field) && !named.has(field.replace(/\.\d+(?=\.|$)/g, ".*"))),
  ];
}

function answerFields({ outcome }: Interaction, rules: Rules): Fields {
  const fields = outcomeFields(outcome);
  for (const [name, value] of outcome.kind === "response" ? outcome.headers : []) {
    const field = `header.${name.toLowerCase()}`;
    if (!isVolatileResponseHeader(name) && field !== "header.content-type")
      fields.set(field, `${fields.get(field)?.concat(", ") ?? TEXT}${value}`);
  }
  return applyRules(fields, rules);
}

function valueChange(side: string, change: Difference): FieldChange {
  const { recorded, live } = showValues(change.recorded, change.live);
  const message =
    recorded === undefined
      ? `added (${live})`
      : live === undefined
        ? `removed (was ${recorded})`
        : `changed from ${recorded} to ${live}`;
  return { field: `${side}.${change.field}`, message };
}
