import { remembering } from "../interaction/remembering.ts";
import { byteString } from "./span.ts";
import type { RedactSettings } from "./types.ts";

/** When the value under a name is a secret. What is so `if-random` is so in any query too. */
export type Secrecy = "always" | "in-query" | "if-random" | "if-random-parameter" | "if-card" | "never";

const wordSet = (...rows: string[]): ReadonlySet<string> => new Set(rows.join(" ").split(" "));

/** A name is secret when its last words, joined, are one of these. */
const SECRET_ENDINGS = wordSet(
  "token accesstoken accesstokens refreshtoken idtoken authtoken apitoken sessiontoken csrftoken csrfmiddlewaretoken jwt",
  "secret secrets clientsecret apisecret appsecret secretstring secretbinary secretvalue tokenvalue",
  "password passwords passwd pwd passphrase passcode password1 password2 passwordconfirmation passwordhash",
  "apikey apikeys privatekey secretkey accesskey accesskeyid accountkey appkey applicationkey authkey consumerkey",
  "encryptionkey licensekey masterkey sessionkey sharedkey signingkey subscriptionkey",
  "authorization cookie credential credentials clientassertion codeverifier oauthsignature oauthverifier",
  "appsecretproof",
  "cardnumber ccnumber cvc cvv cvc2 cvv2 securitycode",
);

/** These end like a secret name and are not: cursors, and the vocabulary of language models. */
const PLAIN_ENDINGS = wordSet(
  "pagetoken nexttoken synctoken continuationtoken paginationtoken pagingtoken cursortoken skiptoken deltatoken",
  "prevtoken previoustoken forwardtoken backwardtoken starttoken startingtoken resumetoken resumptiontoken",
  "progresstoken eostoken bostoken padtoken unktoken stoptoken",
);

const SIGNATURE_ENDINGS = wordSet("signature");

/** These count only as a whole name. */
const WHOLE_NAMES = new Map<string, Secrecy>([
  ["key", "in-query"],
  ["sig", "in-query"],
  ["auth", "if-random"],
  ["pass", "if-random"],
  ["appid", "if-random-parameter"],
  ["code", "if-random-parameter"],
  ["number", "if-card"],
  ["card", "if-card"],
  ["pan", "if-card"],
]);

const ALWAYS_SECRET_HEADERS = wordSet("authorization proxy-authorization cookie set-cookie");

/** The last words of names that tell something about a secret and do not hold it. JSON Schema's are among them. */
const DESCRIBING_WORDS = wordSet(
  "id ids name names username user login email owner account label title description summary message note symbol",
  "type types kind object status state mode scope scopes role roles permissions provider method algorithm alg version",
  "at on date time created updated expires expiry expiration ttl timeout length count limit last4 prefix header",
  "url uri href endpoint host domain address region arn path file dir sock enabled visibility currency",
  "format pattern enum const required $ref $schema $id $comment encoding in scheme",
);

/** `X-Api-Key` and `xAPIKey` both give x, api, key. */
export function wordsOf(name: string): string[] {
  const spaced = name.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ");
  const lowered = spaced.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
  return lowered.split(/[-_.[\] :/@]+/).filter(Boolean);
}

function endsInOneOf(words: readonly string[], endings: ReadonlySet<string>): boolean {
  let joined = "";
  for (const word of words.toReversed()) {
    joined = word + joined;
    if (endings.has(joined)) return true;
  }
  return false;
}

export const endsLikeSecret = (words: readonly string[]): boolean => endsInOneOf(words, SECRET_ENDINGS);

export const describesSecret = (name: string): boolean => DESCRIBING_WORDS.has(wordsOf(name).at(-1) ?? "");

/** Tells secret names from others, by the lists above and the user's `redact` and `keep`. */
export class Names {
  readonly #added: ReadonlySet<string>;
  readonly #kept: ReadonlySet<string>;

  constructor({ redact, keep }: Pick<RedactSettings, "redact" | "keep">) {
    const joined = (name: string): string => wordsOf(byteString(name)).join("");
    this.#added = new Set(redact.map(joined));
    this.#kept = new Set(keep.map(joined));
  }

  /** Every name that can be secret ends in one of these, separators aside. */
  endings(): string[] {
    return [...SECRET_ENDINGS, ...SIGNATURE_ENDINGS, ...WHOLE_NAMES.keys(), ...this.#added];
  }

  /** `keep` names a whole key, so that keeping `token` does not give away `github_token`. */
  isKept(name: string): boolean {
    return this.#kept.size > 0 && this.#kept.has(wordsOf(name).join(""));
  }

  isAdded(name: string): boolean {
    return this.#added.size > 0 && endsInOneOf(wordsOf(name), this.#added);
  }

  readonly secrecyOf: (name: string) => Secrecy = remembering((name) => this.#judge(name));

  /** `name` is in lower case. */
  readonly isSecretHeader: (name: string) => boolean = remembering((name) => {
    if (ALWAYS_SECRET_HEADERS.has(name) || this.secrecyOf(name) === "always") return true;
    return (
      /(?:(?<!idempotency-|sec-websocket-|cache-|surrogate-)key|auth|-sign|hmac(?:-sha256)?|signature(?:-256)?)$/.test(
        name,
      ) && !this.isKept(name)
    );
  });

  #judge(name: string): Secrecy {
    if (this.isKept(name)) return "never";
    if (this.isAdded(name)) return "always";
    const words = wordsOf(name);
    if (endsInOneOf(words, PLAIN_ENDINGS)) return "never";
    if (endsLikeSecret(words)) return "always";
    return endsInOneOf(words, SIGNATURE_ENDINGS) ? "in-query" : (WHOLE_NAMES.get(words.join("")) ?? "never");
  }
}
