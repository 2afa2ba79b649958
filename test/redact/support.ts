import { createHash } from "node:crypto";
import { createRedactor } from "../../src/redact/redactor.ts";

export const SALT = "salt";
export const settingsOf = (options = {}) => ({
  redact: [],
  redactEnv: [],
  keep: [],
  showPaths: [],
  matchHeader: [],
  ...options,
});

/** Letters and digits that look random, and are the same on every run. */
export function random(seed, length = 32) {
  const digest = createHash("shake256", { outputLength: length * 2 })
    .update(String(seed))
    .digest("base64");
  return `a1B2${digest.replace(/\W/g, "")}`.slice(0, length);
}

export const base64 = (text) => Buffer.from(text).toString("base64");
export const jwtOf = (claims, signature = random("signature", 43)) =>
  [{ alg: "HS256" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .concat(signature)
    .join(".");

const bytes = (body) => Buffer.from(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
const pairs = (headers) => (Array.isArray(headers) ? headers : Object.entries(headers));

/** An interaction. Headers may be an object, and a body any JSON value. */
export function call({ url = "https://api.test/", headers = {}, body = "" } = {}, response = {}) {
  const outcome = { kind: "response", status: 200, atMs: 1, ...response };
  return {
    startMs: 0,
    request: { method: "POST", url, headers: pairs(headers), body: bytes(body) },
    outcome: { ...outcome, headers: pairs(outcome.headers ?? {}), body: bytes(outcome.body ?? "") },
  };
}

export function redactorWith({ env = {}, ...options } = {}) {
  const redactor = createRedactor(settingsOf(options));
  redactor.learnEnvironment(env);
  return redactor;
}

export const redact = (interactions, options) => redactorWith(options).redact(interactions, SALT);
export const stored = (interaction, options) => redact([interaction], options).interactions[0];

/** A response body as it would be stored. */
export const storedBody = (body, options) => stored(call({}, { body }), options).outcome.body.toString();

/** Everything in `value` as one text, to search. */
export const textOf = (value) =>
  JSON.stringify(value, (_, inner) => (inner?.type === "Buffer" ? Buffer.from(inner.data).toString() : inner));
