import type { Digester } from "../interaction/placeholders.ts";
import type { StoredRequest } from "../interaction/types.ts";
import { DIGEST, type Fields, TEXT } from "../match/fields.ts";
import { requestFields } from "../match/request-fields.ts";
import type { Rules } from "../match/rules.ts";
import { keyOf } from "../match/shape.ts";
import { hasWildcard } from "../match/wildcards.ts";
import { type Pairing, pairCalls } from "./pairing.ts";

type Sides = readonly [before: Iterable<StoredRequest>, after: Iterable<StoredRequest>];

/** Pairs two lists of requests, whether their paths are hidden or not. */
export function pairRequests(
  sides: Sides,
  rules: Rules,
  digest: Digester,
  isSameCall: (before: number, after: number) => boolean,
): Pairing {
  const keys: [string[], string[]] = [[], []];
  const groups: [string[], string[]] = [[], []];
  for (const side of [0, 1] as const) {
    for (const request of sides[side]) {
      const fields = withDigests(requestFields(request, rules), digest);
      const depth = [...fields.keys()].filter((name) => name.startsWith("path.")).length;
      groups[side].push(`${fields.get("method")} ${fields.get("origin")} ${depth}`);
      keys[side].push(keyOf(fields) as string);
    }
  }
  return pairCalls({ keys, groups, isSameCall });
}

function withDigests(fields: Fields, digest: Digester): Fields {
  for (const [name, value] of fields) {
    if (name.startsWith("path.") && value[0] === TEXT && !hasWildcard(value))
      fields.set(name, DIGEST + digest(value.slice(1)));
  }
  return fields;
}
