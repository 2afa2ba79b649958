import { blinded, credentialField, credentialValue, type Expectation, hasCredential } from "./expectation.ts";
import { ARRAY, type Fields, OBJECT, PRESENT, parentOf } from "./fields.ts";
import type { LiveRequest } from "./live-request.ts";
import { fitsValue } from "./wildcards.ts";

/** The values are those of `Fields`, and the live one may be a secret. Either is absent when that side lacks the field. */
export interface Difference {
  readonly field: string;
  readonly recorded?: string;
  readonly live?: string;
  readonly isCredential?: boolean;
}

/** Where a live request is not the expected one. */
export function differences(expected: Expectation, live: LiveRequest): Difference[] {
  const { headers } = live.request;
  const fields = fieldDifferences(expected.fields, blinded(live, expected.blind));
  const credentials = expected.credentials.filter((credential) => !hasCredential(headers, credential));
  return [
    // A segment says more than its digest.
    ...fields.map((difference) => ({ ...difference, live: live.fields.get(difference.field) ?? difference.live })),
    ...credentials.map(([name]) => ({
      field: credentialField(name),
      recorded: PRESENT,
      live: credentialValue(headers, name) === "" ? undefined : PRESENT,
      isCredential: true,
    })),
  ];
}

/** An object that one side lacks is one difference, and not one for each field in it. */
export function fieldDifferences(before: Fields, after: Fields, fits = fitsValue): Difference[] {
  const found: Difference[] = [];
  const wholes = new Set<string>();
  for (const field of new Set([...before.keys(), ...after.keys()])) {
    const [recorded, live] = [before.get(field), after.get(field)];
    if (recorded !== undefined && live !== undefined && fits(recorded, live)) continue;
    if ([recorded, live].some((side) => side === OBJECT || side === ARRAY)) wholes.add(field);
    if (!wholes.has(parentOf(field))) found.push({ field, recorded, live });
  }
  return found;
}
