import { jsonString, walkJson } from "../interaction/json.ts";
import { BACKSLASHES, unescaped } from "./escapes.ts";
import { isBlank, isPlainLink } from "./looks.ts";
import { describesSecret, type Names } from "./names.ts";
import type { Span } from "./span.ts";

export interface Members {
  readonly secrets: readonly Omit<Span, "rule">[];
  /** Where the last object or list inside starts. All of them have been read. */
  readonly lastOpened: number;
}

/**
 * The secrets in the object or list that `json` starts with, which stands under a secret name. It keeps its shape and
 * the members that only describe the secret, since programs read those.
 */
export function secretMembers(json: string, names: Names): Members {
  const secrets: Omit<Span, "rule">[] = [];
  const outerKeys: (string | undefined)[] = [];
  let key: string | undefined;
  let lastOpened = 0;
  walkJson(json, {
    open(_, start) {
      outerKeys.push(key);
      lastOpened = start;
    },
    close() {
      key = outerKeys.pop();
    },
    key(start, end) {
      key = jsonString(json, start, end);
    },
    value(kind, start, end) {
      if (kind !== "string" || (key !== undefined && (describesSecret(key) || names.isKept(key)))) return;
      const value = unescaped(json.slice(start + 1, end - 1), BACKSLASHES);
      if (isBlank(value) || isPlainLink(value) || /^\d{4}-\d\d-\d\d/.test(value)) return;
      const doubtful = key !== undefined && !/^(?:value|key|pass|data)$/i.test(key);
      secrets.push({ start: start + 1, end: end - 1, value, doubtful });
    },
  });
  return { secrets, lastOpened };
}
