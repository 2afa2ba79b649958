import { headerValue, mediaTypeOf } from "../interaction/headers.ts";
import { remembering } from "../interaction/remembering.ts";
import type { Header } from "../interaction/types.ts";

/** Request headers that choose an answer or an effect. All others are left out unless `matchHeader` names them. */
const DECIDING_HEADERS = [
  "content-type|accept|range|if-none-match|if-match|prefer|last-event-id|sec-websocket-protocol",
  // The operation.
  "x-amz-target|soapaction|x-http-method(-override)?|x-method-override|x-amz-copy-source(-range)?|destination",
  "dropbox-api-arg|content-range|upload-offset|x-goog-upload-(command|offset)",
  // The API version.
  "(.*-)?api-version|accept-version|(anthropic|stripe|notion|square|linkedin|plaid|intercom|x-ms)-version",
  "(anthropic|openai)-beta",
  // The account.
  "stripe-(account|context)|openai-(organization|project)|x-goog-user-project|x-amz-expected-bucket-owner",
  "(.*-)?(account|tenant|org|organization|workspace)-id",
  // Who may read what is written.
  "x-(amz|goog)-acl|x-amz-grant-.*|x-ms-(acl|blob-public-access)",
];

const deciding = new RegExp(`^(?:${DECIDING_HEADERS.join("|")})$`);
const isDeciding = remembering((name) => deciding.test(name));

/** The part of the header `key` that decides a match, if any does. */
export function decidingValue(
  headers: readonly Header[],
  key: string,
  matchHeader: readonly string[],
): string | undefined {
  const name = key.toLowerCase();
  const isNamed = matchHeader.includes(name);
  const value = isNamed || isDeciding(name) ? headerValue(headers, name) : undefined;
  if (value === undefined) return undefined;
  if (name === "content-type") return mediaTypeOf(value) + soapAction(value);
  if (name === "accept" && !isNamed) return value.includes("*/*") ? undefined : value.replaceAll(" ", "");
  return value;
}

/** SOAP 1.2 names the operation in a parameter of the media type. */
function soapAction(contentType: string): string {
  const action = contentType.includes("action=") && /action="?([^";]*)/.exec(contentType);
  return action ? `; action=${action[1]}` : "";
}
