import { parse as parseForm, unescape as percentDecode } from "node:querystring";
import type { HttpRequest } from "../../interaction/types.ts";
import { splitUrl } from "../../interaction/url.ts";
import { literalPattern } from "../json-value.ts";
import { textAnswer } from "./answer.ts";
import { differences } from "./differences.ts";

/** Picks some of the HTTP calls that a case made. A part that is left out picks all. */
export interface CallFilter {
  readonly method?: string;
  readonly url?: string;
  readonly body?: unknown;
}

export function isPicked(call: HttpRequest, { method, url, body }: CallFilter): boolean {
  if (method !== undefined && method.toUpperCase() !== call.method) return false;
  if (url !== undefined && !urlMatches(url, call.url)) return false;
  if (typeof body === "string") return call.body.includes(body);
  return body === undefined || differences(body, bodyOf(call), [], { subset: true }).length === 0;
}

/** JSON and forms as values, anything else as text. */
export function bodyOf({ headers, body }: HttpRequest): unknown {
  const isForm = headers.some(([name, value]) => /^content-type$/i.test(name) && /x-www-form-urlencoded/i.test(value));
  return isForm ? { ...parseForm(body.toString()) } : textAnswer("result", {}, body.toString()).$body;
}

/** The pattern may leave out the scheme or the whole origin. Its query names values that must be among the call's. */
function urlMatches(pattern: string, url: string): boolean {
  const [, wanted = "", wantedQuery = ""] = /^([^?]*)\??(.*)$/s.exec(pattern) ?? [];
  const { origin, path, query } = splitUrl(url);
  const tails = path === "/" ? ["/", ""] : [path];
  const spellings = tails.flatMap((tail) => [origin + tail, origin.replace(/^\w+:\/\//, "") + tail, tail]);
  if (!spellings.some((spelling) => globMatches(percentDecode(wanted), percentDecode(spelling)))) return false;
  const values = new URLSearchParams(query);
  return [...new URLSearchParams(wantedQuery)].every(
    ([name, glob]) => name === "*" || values.getAll(name).some((value) => globMatches(glob, value)),
  );
}

function globMatches(glob: string, text: string): boolean {
  return new RegExp(`^${glob.split("*").map(literalPattern).join(".*")}$`, "s").test(text);
}
