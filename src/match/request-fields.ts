import { headerValue } from "../interaction/headers.ts";
import { ANY_SEGMENT, REDACTED } from "../interaction/placeholders.ts";
import { remembering } from "../interaction/remembering.ts";
import type { StoredRequest } from "../interaction/types.ts";
import { segmentsOf, splitUrl, stableOrigin } from "../interaction/url.ts";
import { addPairs, bodyFields } from "./body-fields.ts";
import { DIGEST, type Fields, PRESENT, segmentField, TEXT } from "./fields.ts";
import { decidingValue } from "./headers.ts";
import { idFields } from "./json-rpc.ts";
import { applyRules, type Rules } from "./rules.ts";

const originValue = remembering((origin) => TEXT + stableOrigin(origin));
const headerField = remembering((name) => `header.${name.toLowerCase()}`);

/** Everything about a live or a stored request that decides a match, apart from its credentials. */
export function requestFields(original: StoredRequest, rules: Rules): Fields {
  const { method, url, headers, body } = rules.normalize?.({ ...original }) ?? original;
  const fields: Fields = body.length > 0 ? messageFields(body, headerValue(headers, "content-type") ?? "") : new Map();
  const { origin, path, query } = splitUrl(url);
  fields.set("method", TEXT + method);
  fields.set("origin", originValue(origin));
  if (original.pathDigests) {
    original.pathDigests.forEach((digest, at) => {
      fields.set(segmentField(at), digest === ANY_SEGMENT ? TEXT + REDACTED : DIGEST + digest);
    });
  } else {
    segmentsOf(path).forEach((segment, at) => {
      fields.set(segmentField(at), TEXT + segment);
    });
  }
  if (query) addPairs(fields, "query", plainStandIns(query));
  for (const [key] of headers) {
    const compared = decidingValue(headers, key, rules.matchHeader);
    if (compared !== undefined) fields.set(headerField(key), TEXT + compared);
  }
  return applyRules(fields, rules);
}

/** The fields of a request's body, or of one message of a conversation. */
export function messageFields(body: Buffer, contentType: string): Fields {
  const plain = body.includes("5Bredacted-") ? Buffer.from(plainStandIns(body.toString("latin1")), "latin1") : body;
  const fields = bodyFields(plain, contentType);
  if (fields.size > 3) for (const name of idFields(fields)) fields.set(name, PRESENT);
  return fields;
}

/** In a URL inside a value, a stand-in's brackets get escaped where the token that it stands for had nothing to escape. */
function plainStandIns(text: string): string {
  return text.replace(/%(?:25)*5B(redacted-\d+)%(?:25)*5D/g, "[$1]");
}
