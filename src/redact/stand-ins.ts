import { generateKeyPairSync, type KeyObject } from "node:crypto";
import { REDACTED } from "../interaction/placeholders.ts";
import type { SessionInfo } from "../interaction/types.ts";
import { hasSecretWord, isSecretVariableName } from "./environment.ts";
import { PUBLIC_MEMBER } from "./forms.ts";
import { STAND_IN_MARKS } from "./looks.ts";
import { Names } from "./names.ts";
import type { RedactSettings } from "./types.ts";

const { text: TEXT_MARK, hex: HEX_MARK, digits: DIGITS } = STAND_IN_MARKS;
const TOKEN = TEXT_MARK.padEnd(32, "0");
const YEAR_2100 = 4_102_444_800;

/** Settings of runtimes, shells and package managers. An address in one could choose the code that runs. */
const TOOL_SETTING =
  /^(?:NODE|NPM|YARN|PNPM|COREPACK|BUN|DENO|PIP|UV|POETRY|CONDA|PYTHON|GIT|SSH|SUDO|LD|DYLD|BASH|GO|CARGO|RUSTUP|DOCKER|OFFTAPE)(?:_|$)|PROXY|REGISTRY|MIRROR|INDEX|DOWNLOAD|ASKPASS/i;

const base64url = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");

function privateKey(type: string): KeyObject {
  if (type === "ec") return generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
  if (type === "ed25519") return generateKeyPairSync("ed25519").privateKey;
  return generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
}

/** Each form, and the stand-in that it gives. A recording is not trusted, so what a form may hold is spelled out. */
const FORMS: readonly (readonly [form: RegExp, make: (...details: string[]) => string])[] = [
  [/^token:([\w.-]{1,24}):(\d{1,3})$/, (prefix, length) => (prefix + TEXT_MARK).padEnd(Number(length), "0")],
  [/^hex:(32|40|64)$/, (length) => HEX_MARK.padEnd(Number(length), "0")],
  [/^uuid$/, () => `${HEX_MARK}-0000-4000-8000-000000000000`],
  [/^digits$/, () => DIGITS],
  [/^telegram$/, () => `100000000:${TEXT_MARK.padEnd(35, "0")}`],
  [/^pair$/, () => `${TOKEN}:${TOKEN}`],
  [
    /^jwt$/,
    () => `${base64url({ alg: "HS256", typ: "JWT" })}.${base64url({ sub: "offtape", exp: YEAR_2100 })}.${TOKEN}`,
  ],
  [/^pem:(\w+)$/, (type) => privateKey(type).export({ type: "pkcs8", format: "pem" }).toString()],
  [
    /^url:((?!file:|data:)[a-z][\w+.-]{0,31}:\/\/[\w.~:/?[\]@&=%+,*-]{1,2048})$/i,
    (url) => url.replaceAll(REDACTED, TOKEN),
  ],
  [/^json:(.{2,4096})$/, (forms) => JSON.stringify(Object.fromEntries(members(forms)))],
  [
    /^settings:(.{2,4096})$/,
    (forms) =>
      members(forms)
        .map((member) => member.join("="))
        .join(";"),
  ],
];

function standIn(form: string): string {
  for (const [pattern, make] of FORMS) {
    const found = pattern.exec(form);
    if (found) return make(...found.slice(1));
  }
  return TOKEN;
}

function members(forms: string): [string, string][] {
  const pairs = Array.from(
    forms.matchAll(/"(\w{1,64})":"([\w.:/@-]{0,256})"/g),
    ([, key = "", form = ""]) => [key, form] as const,
  );
  return pairs.map(([key, form]) => [
    key,
    PUBLIC_MEMBER.test(key) && form.startsWith("text:") ? form.slice(5) : standIn(form),
  ]);
}

/**
 * Well-formed stand-ins for those of a recording's secret variables that are unset or empty in `env`. Only names that
 * are secret by today's rules get one, so a recording cannot set `NODE_OPTIONS` or `PATH`.
 */
export function standInsFor(
  secretVariables: SessionInfo["secretVariables"],
  env: Readonly<Record<string, string | undefined>>,
  { redact = [], redactEnv = [] }: Partial<RedactSettings> = {},
): Record<string, string> {
  const mayBeSet = (name: string, form: string): boolean => {
    if (redactEnv.includes(name) || new Names({ redact, keep: [] }).isAdded(name)) return true;
    if (!/^[A-Za-z_]\w{0,127}$/.test(name)) return false;
    const isSecret = isSecretVariableName(name) || hasSecretWord(name);
    if (TOOL_SETTING.test(name)) return isSecretVariableName(name) && /^(?:token|hex|uuid|jwt)/.test(form);
    return isSecret || (/_UR[IL]$/i.test(name) && form.startsWith("url:"));
  };
  const unset = Object.entries(secretVariables).filter(([name, form]) => !env[name] && mayBeSet(name, form));
  return Object.fromEntries(unset.map(([name, form]) => [name, standIn(form)]));
}
