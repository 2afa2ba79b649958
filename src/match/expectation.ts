import { unescape as percentDecode } from "node:querystring";
import { credentialName } from "../interaction/headers.ts";
import { REDACTED } from "../interaction/placeholders.ts";
import type { Header, StoredRequest } from "../interaction/types.ts";
import { DIGEST, type Fields, PRESENT, segmentField } from "./fields.ts";
import type { LiveRequest } from "./live-request.ts";
import { requestFields } from "./request-fields.ts";
import type { Rules } from "./rules.ts";
import { fitsPattern, hasWildcard } from "./wildcards.ts";

/** What a stored request asks of a live one. */
export interface Expectation {
  readonly fields: Fields;
  /** Each credential that must be sent, with the handed-out tokens that it must carry. */
  readonly credentials: readonly (readonly [name: string, tokens: readonly string[]])[];
  readonly blind: Blindness;
}

/** The ways in which a stored request says less than the live one did. */
export interface Blindness {
  /** The path is known only by digests. */
  readonly path: boolean;
  readonly body: boolean;
  /** When not every header was stored: the fields of those that were. */
  readonly knownHeaders?: readonly string[];
  /** When a secret was a field's name: every name, since the live one is whichever is left over. */
  readonly names?: readonly string[];
}

export function expectationOf(request: StoredRequest, rules: Rules): Expectation {
  const fields = requestFields(request, rules);
  const names = [...fields.keys()];
  const credentials = Object.entries(request.credentials ?? {})
    .filter(([name]) => !rules.ignored?.test(credentialField(name)))
    .map(([name, tokens]) => [name, tokens === REDACTED ? [] : tokens.split(" ")] as const);
  const blind = {
    path: request.pathDigests !== undefined,
    body: request.unknown?.includes("body") ?? false,
    knownHeaders: request.unknown?.includes("headers") ? names.filter((name) => name.startsWith("header.")) : undefined,
    names: names.some(hasWildcard) ? names : undefined,
  };
  return { fields, credentials, blind };
}

/** The field by which `--ignore` and reports know a credential. */
export function credentialField(name: string): string {
  return `header.${name === credentialName("authorization") ? "authorization" : name}`;
}

export function credentialValue(headers: readonly Header[], name: string): string {
  let joined = "";
  for (const [key, value] of headers) if (credentialName(key.toLowerCase()) === name) joined += value;
  return joined;
}

/** Cookie libraries and OAuth 1 percent-encode a token, and so the brackets of its stand-in. */
export function hasCredential(headers: readonly Header[], [name, tokens]: Expectation["credentials"][number]): boolean {
  const value = credentialValue(headers, name);
  return value !== "" && tokens.every((token) => value.includes(token) || percentDecode(value).includes(token));
}

/** A copy of a live request's fields, made as blind as the stored request is. */
export function blinded(live: LiveRequest, blind: Blindness): Fields {
  const fields: Fields = new Map();
  for (const [name, value] of live.fields) {
    if (blind.path && name.startsWith("path.")) continue;
    if (blind.body && name.startsWith("body")) continue;
    if (blind.knownHeaders && name.startsWith("header.") && !blind.knownHeaders.includes(name)) continue;
    fields.set(name, value);
  }
  if (blind.path) {
    for (const [index, digest] of live.digests().entries()) {
      const name = segmentField(index);
      fields.set(name, live.fields.get(name) === PRESENT ? PRESENT : DIGEST + digest);
    }
  }
  if (blind.names) renameToFit(fields, blind.names);
  return fields;
}

function renameToFit(fields: Fields, names: readonly string[]): void {
  const known = new Set(names);
  const spare = [...fields].filter(([name]) => !known.has(name));
  for (const pattern of names.filter((name) => hasWildcard(name) && !fields.has(name))) {
    const found = spare.find(([name]) => fields.has(name) && fitsPattern(pattern, name));
    if (!found) continue;
    fields.delete(found[0]);
    fields.set(pattern, found[1]);
  }
}
