import { REDACTED } from "../interaction/placeholders.ts";
import type { Settings } from "../options/options.ts";
import { BYTES, bytesValue, DIGEST, type Fields, PRESENT, textOf } from "./fields.ts";

export type MatchSettings = Pick<Settings, "ignore" | "ignorePattern" | "matchHeader" | "normalize">;

/** The user's match options, ready to apply. */
export interface Rules extends Omit<MatchSettings, "ignore"> {
  /** Matches the name of an ignored field, and of every field inside one. */
  readonly ignored?: RegExp;
}

export function compileRules({ ignore, ignorePattern, matchHeader, normalize }: MatchSettings): Rules {
  const ignored = ignore.length > 0 ? new RegExp(`^(?:${ignore.map(ruleSource).join("|")})(?:$|[.#[])`) : undefined;
  return { ignored, ignorePattern, matchHeader, normalize };
}

/** A dot in a rule also stands for a dot inside a key, so that `query.page.size` needs no escaping. */
function ruleSource(rule: string): string {
  return rule
    .split(/\\?\./)
    .map((step) => (step === "*" ? String.raw`(?:[^.\\]|\\.)*` : step.replace(/[^\w-]/g, "\\$&")))
    .join(String.raw`\\?\.`);
}

export function applyRules(fields: Fields, { ignored, ignorePattern }: Rules): Fields {
  if (!ignored && ignorePattern.length === 0) return fields;
  for (const [name, value] of fields) {
    if (ignored?.test(name)) {
      // An ignored segment still has to be there: /orders is not /orders/1.
      if (name.startsWith("path.")) fields.set(name, PRESENT);
      else fields.delete(name);
    } else if (ignorePattern.length > 0 && name !== "method" && value[0] !== DIGEST) {
      const isText = value[0] === BYTES ? textOf(value) : undefined;
      if (isText === undefined) fields.set(name, value[0] + withoutPatterns(value.slice(1), ignorePattern));
      else fields.set(name, bytesValue(Buffer.from(withoutPatterns(isText, ignorePattern))));
    }
  }
  return fields;
}

/** Leaves placeholders whole, whatever the patterns match. */
export function withoutPatterns(text: string, patterns: readonly RegExp[]): string {
  return text
    .split(REDACTED)
    .map((piece) => patterns.reduce((rest, pattern) => rest.replace(pattern, ""), piece))
    .join(REDACTED);
}
