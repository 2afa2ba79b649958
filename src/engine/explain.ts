import { HIDDEN_PATH, REDACTED } from "../interaction/placeholders.ts";
import type { Call, HttpRequest } from "../interaction/types.ts";
import { segmentsOf, splitUrl } from "../interaction/url.ts";
import type { Difference } from "../match/differences.ts";
import type { Matcher } from "../match/matcher.ts";
import { showValues } from "../match/show-values.ts";
import type { Redactor } from "../redact/types.ts";
import { adviceFor } from "./advice.ts";
import type { FieldDifference, Miss, RecordedCall } from "./summary.ts";

/** A miss as it happened, secrets included. It is put into words late, when the most secrets are known. */
export interface MissFacts {
  readonly request: HttpRequest;
  readonly cause: Miss["cause"];
  readonly reason: string;
  readonly caseId?: string;
  /** The nearest recording. */
  readonly position?: number;
  readonly differences: readonly Difference[];
  /** Whether a token that expires was replayed before it. */
  readonly followsToken: boolean;
  count: number;
}

export interface Explainer {
  readonly matcher: Matcher;
  readonly redactor: Redactor;
  readonly recordHint: string;
}

export function explain(facts: MissFacts, { matcher, redactor, recordHint }: Explainer): Miss {
  const { request, cause, reason, count, caseId, position } = facts;
  const masked = redactor.maskRequest(request);
  const maskedFields = matcher.live(masked, { ...matcher.rules, normalize: undefined }).fields;
  const differences = facts.differences.map(({ field, recorded, live, isCredential }): FieldDifference => {
    if (isCredential)
      return { field, recorded: "a credential", live: live && "a credential without the token handed out" };
    const shown = live && (maskedFields.get(field) ?? live[0] + REDACTED);
    return { field: redactor.mask(field), ...showValues(recorded, shown) };
  });
  const nearest = position === undefined ? undefined : recordedCall(position, matcher.recording.at(position));
  return {
    method: request.method,
    url: masked.url,
    cause,
    reason: redactor.mask(reason),
    count,
    caseId,
    nearest: nearest && { ...nearest, url: revealPath(nearest.url, masked.url, facts.differences) },
    differences,
    fixes: [
      ...adviceFor(facts),
      ...(cause === "refused" ? [] : [`If the change is meant, record again: ${recordHint}`]),
    ].map((advice) => redactor.mask(advice)),
  };
}

export function recordedCall(position: number, { request, caseId }: Call): RecordedCall {
  return { number: position + 1, method: request.method, url: request.url, caseId };
}

/** The segments of a hidden path that did not differ are those of the live one, so they can be shown. */
function revealPath(recorded: string, live: string, differences: readonly Difference[]): string {
  const segments: (string | undefined)[] = segmentsOf(splitUrl(live).path);
  for (const { field, recorded: value } of differences) {
    if (field.startsWith("path.")) segments[Number(field.slice("path.".length)) - 1] = value && HIDDEN_PATH.slice(1);
  }
  return recorded.replace(HIDDEN_PATH, () => `/${segments.filter((segment) => segment !== undefined).join("/")}`);
}
