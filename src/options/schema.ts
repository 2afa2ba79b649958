import * as v from "valibot";
import { messageOf } from "../errors.ts";
import { closedObject } from "../input/validate.ts";
import { HTTP_TOKEN } from "../interaction/headers.ts";
import { parseFault } from "./faults.ts";
import type { HostRule, Options, Upstream } from "./options.ts";

const UNIT_MS: Readonly<Record<string, number>> = { s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const ONE_EACH = "give each its own item of a list, or its own flag, with no commas";
const LAST_PORT = 65_535;

/** A pipe step that reports what `parse` throws as a problem with the value. */
function parsed<I, O>(parse: (input: I) => O): v.RawTransformAction<I, O> {
  return v.rawTransform(({ dataset: { value }, addIssue, NEVER }) => {
    try {
      return parse(value);
    } catch (error) {
      addIssue({ message: messageOf(error) });
      return NEVER;
    }
  });
}

/** One item or a list of them, each read by `parse`. */
function listOf<O>(parse: (item: string) => O, item: v.GenericSchema = v.string()): v.GenericSchema<unknown, O[]> {
  const asList = v.transform((given: unknown) => [given].flat() as string[]);
  const items = v.array(v.pipe(v.any(), parsed(parse)));
  return v.optional(v.pipe(v.union([item, v.array(item)]), asList, items), []);
}

function parseIgnore(given: string): string {
  const rule = given.trim();
  if (/,\s*(query|body|header|path)\./.test(rule)) throw new Error(ONE_EACH);
  if (/^(query\..+|body(\..+)?|path\.([1-9]\d*|\*))$/.test(rule)) return rule;
  if (/^header\..+$/.test(rule)) return rule.toLowerCase();
  throw new Error("write query.NAME, body.FIELD, header.NAME or path.N, where segments count from 1");
}

function parsePattern(pattern: string | RegExp): RegExp {
  const flags = typeof pattern === "string" ? "" : pattern.flags.replace(/[gy]/g, "");
  try {
    return new RegExp(pattern, `${flags}g`);
  } catch (error) {
    throw new Error(`not a regular expression: ${messageOf(error).split(": ").at(-1)}`);
  }
}

/** A name that is not what was meant would match nothing, and so let a secret through without a word. */
function parseName(given: string): string {
  const name = given.trim();
  if (name === "") throw new Error("a name cannot be empty");
  if (name.includes(",")) throw new Error(ONE_EACH);
  if (/[\uff01-\uff5e\p{Cf}]/u.test(name)) throw new Error("it has full-width or invisible characters; retype it");
  return name;
}

function parseHeaderName(given: string): string {
  const name = parseName(given);
  if (!HTTP_TOKEN.test(name)) throw new Error("write a header's name alone, as in X-Tenant");
  return name.toLowerCase();
}

function parseVariableName(given: string): string {
  const name = parseName(given);
  if (/^[$%]|[=\s]/.test(name)) throw new Error("write a variable's name alone, as in SHOP_PIN");
  return name;
}

function parseHost(rule: string): HostRule {
  const [, bracketed, name, port] = /^(?:\[([\da-f:.]+)\]|(\*|(?:\*\.)?[\w.-]+))(?::(\d{1,5}))?$/i.exec(rule) ?? [];
  const host = bracketed ?? name;
  if (!host) throw new Error("write HOST or HOST:PORT, with no scheme or path");
  if (port && (Number(port) === 0 || Number(port) > LAST_PORT)) throw new Error(`a port is from 1 to ${LAST_PORT}`);
  return { host: host.toLowerCase(), port: port ? Number(port) : undefined };
}

function parseUpstream(rule: string): Upstream {
  const [, origin, url] = /^(https?:\/\/[^/=]+)\/?=(https?:\/\/[^?#]+)$/.exec(rule) ?? [];
  if (!origin || !url || !URL.canParse(origin) || !URL.canParse(url))
    throw new Error("write ORIGIN=URL, as in https://api.example.com=http://127.0.0.1:8080");
  return { origin: new URL(origin).origin, url: new URL(url).href.replace(/\/$/, "") };
}

function parseAge(age: string): number {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(age) ?? [];
  if (!count) throw new Error("write a number and one of s, m, h, d or w, as in 30d");
  return Number(count) * (UNIT_MS[unit] as number);
}

const isRegExp = (value: unknown): boolean => Object.prototype.toString.call(value) === "[object RegExp]";
const flag = v.optional(v.boolean(), false);

const plainOptions = {
  ignore: listOf(parseIgnore),
  ignorePattern: listOf(parsePattern),
  matchHeader: listOf(parseHeaderName),
  redact: listOf(parseName),
  redactEnv: listOf(parseVariableName),
  keep: listOf(parseName),
  showPaths: listOf((rule) => parseHost(rule).host),
  allowHost: listOf(parseHost),
  upstream: listOf(parseUpstream),
  allowUnused: flag,
  allowRepeats: flag,
  timing: v.optional(v.picklist(["instant", "recorded"]), "instant"),
  clock: v.optional(v.picklist(["real", "recorded"]), "real"),
  fault: listOf(parseFault),
  seed: v.optional(
    v.pipe(v.number("expected a whole number, without quotes"), v.safeInteger("expected a whole number")),
    1,
  ),
  bail: flag,
  isolate: flag,
  maxAge: v.optional(v.pipe(v.string(), parsed(parseAge))),
};

export type PlainOptionName = keyof typeof plainOptions;

export const configSchema = closedObject({ $schema: v.optional(v.string()), ...plainOptions });

const hook = <F>(): v.GenericSchema<F | undefined> =>
  v.optional(v.custom<F>((value) => typeof value === "function", "expected a function"));

export const optionsSchema = closedObject({
  ...plainOptions,
  ignorePattern: listOf(parsePattern, v.union([v.string(), v.custom(isRegExp)], "expected text or a RegExp")),
  normalize: hook<Options["normalize"]>(),
  beforeSave: hook<Options["beforeSave"]>(),
});
