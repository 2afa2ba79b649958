import { isUtf8 } from "node:buffer";
import { REDACTED } from "../interaction/placeholders.ts";
import type { HttpRequest } from "../interaction/types.ts";

const OPEN = String.raw`(?:<|%3[cC]|\\u003[cC])`;
const CLOSE = String.raw`(?:>|%3[eE]|\\u003[eE])`;
const REMOVED = "redacted|filtered|scrubbed|masked|censored|sanitized";

/** `<API_KEY>` or `<<API_KEY>>`, also as a URL or JSON spells it, unless it is markup: see `isTag`. */
const BRACKETED = new RegExp(String.raw`${OPEN}{1,2}([A-Za-z][\w.-]{0,80})${CLOSE}{1,2}`, "g");
const CLOSING_TAG = new RegExp(String.raw`${OPEN}(?:\\?/|%2[fF])([\w.-]+)`, "g");
const SECRET_WORD = new RegExp(`${REMOVED}|token|key$|secret|password|credential`, "i");
const CAPITALS = /^[A-Z\d_.-]+$/;

/** What other tools, and the filters that people write for them, leave where a value was. */
const PLACEHOLDERS: readonly RegExp[] = [
  new RegExp(String.raw`(?:\[|%5B|\*{1,3}|__)(?:${REMOVED})(?:\]|%5D|\*{1,3}|__)`, "gi"),
  // These could be ordinary words, so they count only as a whole value.
  /(?<=^|["=/:>]|(?:Bearer|Basic|[Tt]oken) )(?:REDACTED|SCRUBBED|CENSORED|DUMMY(?:_[A-Z_]+)?|X{5,}|\*{3,})(?=$|["&/?;<])/g,
  // Ruby's templates are never run.
  /<%=[^%]{0,200}%>/g,
];

/** The request with `[redacted]`, which matches anything, in place of each of the other tool's placeholders. */
export function withWildcards(request: HttpRequest, onPlaceholder: () => void): HttpRequest {
  const wildcard = (): string => {
    onPlaceholder();
    return REDACTED;
  };
  const replace = (text: string, isTag: (name: string) => boolean): string => {
    const plain = PLACEHOLDERS.reduce((rest, pattern) => rest.replace(pattern, wildcard), text);
    return plain.replace(BRACKETED, (found, name: string) => (isTag(name) ? found : wildcard()));
  };
  const inField = (text: string): string => replace(text, (name) => !CAPITALS.test(name) && !SECRET_WORD.test(name));
  const { url, headers, body } = request;
  const text = body.length > 0 && isUtf8(body) ? body.toString() : undefined;
  return {
    ...request,
    url: url.replace(/^[^?]*/, inField).replace(/(?<=\?).*/s, (query) => replace(query, tagsOf(query))),
    headers: headers.map(([name, value]) => [name, inField(value)]),
    body: text === undefined ? body : Buffer.from(replace(text, tagsOf(text))),
  };
}

/** Tells `<Password>` with its closing tag, `<BR>` and `<thinking>` from `<PASSWORD>` and `<ACCOUNT_ID>`. */
function tagsOf(text: string): (name: string) => boolean {
  let closed: Set<string | undefined> | undefined;
  return (name) => {
    if (!SECRET_WORD.test(name) && !(CAPITALS.test(name) && name.includes("_"))) return true;
    closed ??= new Set(Array.from(text.matchAll(CLOSING_TAG), ([, tag]) => tag));
    return closed.has(name);
  };
}
