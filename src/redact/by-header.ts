// The secrets in the value of a secret header. Each function takes the value as a byte string.
import { unescape as percentDecode } from "node:querystring";
import { REDACTED } from "../interaction/placeholders.ts";
import { isBlank } from "./looks.ts";
import { byteString, type Span, trimmed } from "./span.ts";

const SCHEME = /^[A-Za-z][\w-]{1,31} +(?=\S)/;
const KNOWN_SCHEME = /^(?:(?:Bearer|Basic|Token|Bot) +|key=)/i;
const PARAMETER = /(?<![\w-])([\w-]+)=(?:"([^"]*)"|([^\s,;"=][^\s,;"]*))/g;
const COOKIE = /(?:^|;) *(?:([^=;]*)=)?"?([^;"]*)/g;
/** A load balancer renews these with every answer, so which one is sent back depends on timing. */
const ROUTING_COOKIE = /^(?:AWSALB|AWSELB|GCLB|__cf|_cfuvid)/;
const SESSION_COOKIE = /sess|sid|auth|token|secret|key|jwt|[cx]srf/i;

const decoded = (value: string): string => (value.includes("%") ? byteString(percentDecode(value)) : value);

export function wholeHeader(text: string): Span[] {
  return tokenFrom(KNOWN_SCHEME.exec(text)?.[0].length ?? 0, text, "secret header");
}

function tokenFrom(start: number, text: string, rule: string): Span[] {
  const value = text.slice(start);
  return isBlank(value) ? [] : [{ start, end: text.length, rule, value }];
}

/** The token after a scheme such as `Bearer`, or the keys and signatures among a scheme's parameters. */
export function credentialsIn(text: string): Span[] {
  const rule = "credential header";
  const start = (SCHEME.exec(text) ?? KNOWN_SCHEME.exec(text))?.[0].length ?? 0;
  const parameters = start > 0 ? [...text.matchAll(PARAMETER)] : [];
  const spans = parameters.flatMap(({ 0: whole, 1: name = "", 2: quoted, 3: bare = "", index }) => {
    // SigV4 follows the key with the date, the region and the service.
    const written = (name === "Credential" ? bare.split("/")[0] : (quoted ?? bare)) as string;
    if (!/(?:credential|token|key|secret|password|sig|signature|response)$/i.test(name) || isBlank(written)) return [];
    const at = index + whole.indexOf(written, name.length + 1);
    return { start: at, end: at + written.length, rule, value: decoded(written) };
  });
  return spans.length > 0 || text.includes(REDACTED) ? spans : tokenFrom(start, text, rule);
}

/** The value of each cookie. In `Set-Cookie` only the first pair is one; the attributes stay, so that jars work. */
export function cookiesIn(text: string, isSetCookie: boolean): Span[] {
  const pairs = [...text.matchAll(COOKIE)].slice(0, isSetCookie ? 1 : undefined);
  return pairs.flatMap(({ 0: whole, 1: name = "", 2: written = "", index }) => {
    const [end, value] = [index + whole.length, decoded(written)];
    if (isBlank(value)) return [];
    return {
      start: end - written.length,
      end,
      rule: "cookie",
      value,
      doubtful: !SESSION_COOKIE.test(name),
      wildcard: ROUTING_COOKIE.test(name),
    };
  });
}

/** The secrets that a secret is made of: the token after a scheme, and what Basic authentication encodes. */
export function partsOf(value: string): string[] {
  const token = trimmed(value).replace(KNOWN_SCHEME, "");
  const pair = /^[A-Za-z\d+/]{4,4096}={0,2}$/.test(token) ? Buffer.from(token, "base64").toString("latin1") : "";
  const [, user, password] = /^([ -9;-~]*):([ -~\x80-\xff]*)$/.exec(pair) ?? [];
  if (user === undefined || password === undefined) return [token];
  // Some APIs take the key as the user, with no password or a dummy. OAuth percent-encodes both.
  const key = /^(?:x|x-oauth-basic|api_token)?$/i.test(password) ? user : password;
  return [token, key, decoded(key)];
}
