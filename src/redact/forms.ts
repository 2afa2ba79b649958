// The form of a secret says how to make a stand-in that the program accepts, and nothing about the secret itself.
import { createPrivateKey } from "node:crypto";
import { REDACTED } from "../interaction/placeholders.ts";
import { splitUrl } from "../interaction/url.ts";
import { publicPrefixOf } from "./by-shape.ts";
import type { SecretVariable } from "./environment.ts";
import { claimsOf } from "./jwt.ts";
import { looksRandom } from "./looks.ts";

/** The members of a service account or a connection string that decide where requests go. */
export const PUBLIC_MEMBER =
  /^(?:type|project_id|token_uri|universe_domain|DefaultEndpointsProtocol|AccountName|\w*Endpoint(?:Suffix)?)$/;

const PLAIN_FORMS: readonly (readonly [form: string, pattern: RegExp])[] = [
  ["digits", /^\d+$/],
  ["uuid", /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i],
  ["hex:32", /^[\da-f]{32}$/i],
  ["hex:40", /^[\da-f]{40}$/i],
  ["hex:64", /^[\da-f]{64}$/i],
  ["telegram", /^\d+:[\w-]+$/],
  ["pair", /^[^:]+:[^:]+$/],
];

export function formOf({ value, address }: SecretVariable, mask: (text: string) => string): string {
  if (/^[a-z][\w+.-]*:\/\//i.test(value)) return `url:${urlForm(value, address !== undefined, mask)}`;
  const json = membersOf(value);
  if (json) return `json:${JSON.stringify(memberForms(json, mask))}`;
  if (!/^\w+=[^;]+;\w+=/.test(value)) return valueForm(value);
  const settings = Array.from(
    value.matchAll(/(?:^|;)(\w+)=([^;]*)/g),
    ([, key = "", member]) => [key, member] as const,
  );
  return `settings:${JSON.stringify(memberForms(settings, mask))}`;
}

function valueForm(value: string): string {
  if (claimsOf(value)) return "jwt";
  if (value.startsWith("-----BEGIN ")) return `pem:${keyTypeOf(value)}`;
  const prefix = publicPrefixOf(value);
  // Every key that a vendor issues has one length, which some clients check.
  if (prefix) return `token:${prefix}:${value.length}`;
  return PLAIN_FORMS.find(([, pattern]) => pattern.test(value))?.[0] ?? "token";
}

function keyTypeOf(pem: string): string {
  try {
    return createPrivateKey(pem.replaceAll("\\n", "\n")).asymmetricKeyType ?? "rsa";
  } catch {
    return "rsa";
  }
}

function urlForm(url: string, isPathSecret: boolean, mask: (text: string) => string): string {
  const { origin, path, query } = splitUrl(url);
  const host = origin.replace(/\/\/(.*)@/, (_, user) =>
    user.includes(":") ? `//${REDACTED}:${REDACTED}@` : `//${REDACTED}@`,
  );
  const segments = path.replace(/[^/]+/g, (segment) => (isPathSecret || looksRandom(segment) ? REDACTED : segment));
  return host + (url.startsWith(origin + path) ? segments : "") + (query && mask(`?${query}`));
}

function membersOf(value: string): [string, unknown][] | undefined {
  try {
    return value.startsWith("{") ? Object.entries(JSON.parse(value)) : undefined;
  } catch {
    return undefined;
  }
}

function memberForms(members: readonly (readonly [string, unknown])[], mask: (text: string) => string): object {
  const forms = members.map(([key, member]) => [
    mask(key),
    PUBLIC_MEMBER.test(key) ? `text:${mask(String(member))}` : valueForm(String(member)),
  ]);
  return Object.fromEntries(forms);
}
