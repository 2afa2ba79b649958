import { unescape as percentDecode } from "node:querystring";
import { splitUrl } from "../interaction/url.ts";
import { isBlank, isStandIn, looksRandom } from "./looks.ts";
import { describesSecret, endsLikeSecret, type Names, wordsOf } from "./names.ts";

/** An environment variable that holds a secret. */
export interface SecretVariable {
  readonly name: string;
  readonly value: string;
  /** The secrets that are known from the kind of value alone. Other rules may find more in it. */
  readonly secrets: readonly string[];
  /** For a URL that is a secret as a whole, such as a webhook: the URL up to its query. */
  readonly address?: string;
}

const SECRET_ENDING = /(?:^|_)(?:key|keys|pat|pass|auth|dsn|webhook|(?:web)?hook_ur[il]|connection_string)$|password$/;
/** Kinds of `…_KEY` that look things up, and `PWD`, the working directory. */
const PLAIN_ENDING =
  /^(?:old)?pwd$|(?:cache|sort|partition|primary|foreign|object|s3|project|issue|routing|public)_keys?$/;
const FILE_PATH = /^(?:(?:~|\.{0,2})\/[\w./ -]*\.[\w/-]+|(?:\/[a-z_-]+)+\/?|[A-Za-z]:\\.*)$/;
/** What a mere `…_KEY` holds when it looks something up: `PROJ-123`, `user:sessions`, `reports/may.csv`. */
const LOOKUP_KEY =
  /^(?:[A-Z]{2,10}-\d{1,6}|(?!.*(?:secret|key|token|pass))[a-z]{3,12}[:.][a-z]{3,12}|(?:[a-z\d_-]{1,15}\/)+[a-z\d_-]{1,15}\.[a-z]{2,7})$/;
const URL_WITH_USER = /^[a-z][\w+.:-]*:\/\/([^\s/:@]*)(?::([^\s/]*))?@/i;

export function isSecretVariableName(name: string): boolean {
  const words = wordsOf(name);
  const joined = words.join("_");
  return !PLAIN_ENDING.test(joined) && (SECRET_ENDING.test(joined) || endsLikeSecret(words));
}

/** `GITHUB_TOKEN_WORK` and `API_KEY_2`, but not `TOKEN_URL`. */
export function hasSecretWord(name: string): boolean {
  const words = wordsOf(name);
  if (describesSecret(name) || words[0] === "pwd") return false;
  return words.slice(0, -1).some((word, at) => word === "key" || endsLikeSecret(words.slice(0, at + 1)));
}

/** Undefined if the variable holds no secret. `isListed`: the user named it with `redactEnv`. */
export function secretVariable(
  name: string,
  given: string,
  names: Names,
  isListed: boolean,
): SecretVariable | undefined {
  const value = given.trim();
  if (isBlank(value) || isStandIn(value) || (names.isKept(name) && !isListed)) return undefined;
  const isNamed = isSecretVariableName(name) || (looksRandom(value) && hasSecretWord(name));
  const isLookup = /_key$/i.test(name) && !endsLikeSecret(wordsOf(name)) && LOOKUP_KEY.test(value);
  const isSecret = isListed || names.isAdded(name) || (isNamed && !FILE_PATH.test(value) && !isLookup);

  const [, user, password] = URL_WITH_USER.exec(value) ?? [];
  const key = password || (user && (isSecret || looksRandom(user)) ? user : undefined);
  if (key) return { name, value, secrets: [percentDecode(key)] };
  if (!isSecret) return undefined;
  if (!/^(?:http|ws)s?:\/\//.test(value))
    return { name, value, secrets: [value, ...value.split(/[,:]/).filter(looksRandom)] };

  const { origin, path, query } = splitUrl(value);
  const parts = [...path.split("/"), ...new URLSearchParams(query).values()].filter(looksRandom);
  return { name, value, secrets: [percentDecode(path.slice(1)), ...parts], address: origin + path };
}
