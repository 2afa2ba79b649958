import { ANY_SEGMENT, REDACTED } from "../interaction/placeholders.ts";
import type { StoredRequest } from "../interaction/types.ts";
import { segmentsOf, splitUrl, stableOrigin } from "../interaction/url.ts";
import { addPairs, bodyFields } from "./body-fields.ts";
import { DIGEST, type Fields, PRESENT, TEXT } from "./fields.ts";
import { decidingValue } from "./headers.ts";
import { idFields } from "./json-rpc.ts";
import { applyRules, type Rules } from "./rules.ts";

/** Everything about a live or a stored request that decides a match, apart from its credentials. */
export function requestFields(original: StoredRequest, rules: Rules): Fields {
  const request = rules.normalize?.({ ...original }) ?? original;
  const headers = new Map<string, string>();
  for (const [key, value] of request.headers) {
    const name = key.toLowerCase();
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }

  const fields = messageFields(request.body, headers.get("content-type") ?? "");
  const { origin, path, query } = splitUrl(request.url);
  fields.set("method", TEXT + request.method);
  fields.set("origin", TEXT + stableOrigin(origin));
  const segments =
    original.pathDigests?.map((digest) => (digest === ANY_SEGMENT ? TEXT + REDACTED : DIGEST + digest)) ??
    segmentsOf(path).map((segment) => TEXT + segment);
  for (const [index, segment] of segments.entries()) fields.set(`path.${index + 1}`, segment);
  if (query) addPairs(fields, "query", query);
  for (const [name, value] of headers) {
    const compared = rules.matchHeader.includes(name) && name !== "content-type" ? value : decidingValue(name, value);
    if (compared !== undefined) fields.set(`header.${name}`, TEXT + compared);
  }
  return applyRules(fields, rules);
}

/** The fields of a request's body, or of one message of a conversation. */
export function messageFields(body: Buffer, contentType: string): Fields {
  const fields = bodyFields(body, contentType);
  if (fields.size > 3) for (const name of idFields(fields)) fields.set(name, PRESENT);
  return fields;
}
