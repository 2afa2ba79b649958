import { digester } from "../interaction/placeholders.ts";
import type { Interaction, Recording } from "../interaction/types.ts";
import { changingKind, changingPart, looksLikeId } from "../match/changing-values.ts";
import type { Difference } from "../match/differences.ts";
import { DIGEST, type Fields, parentOf, textOf } from "../match/fields.ts";
import { Matcher } from "../match/matcher.ts";
import type { MatchSettings } from "../match/rules.ts";
import type { Redactor } from "../redact/types.ts";
import { outcomeFields } from "./outcome-fields.ts";
import { pairRequests } from "./requests.ts";
import { type Change, hasPlaceholder, structuralChanges } from "./structure.ts";

/** One way in which the live API differs from the recording. */
export interface DriftFinding {
  readonly method: string;
  readonly url: string;
  /** A note, such as an added field, does not fail the run. */
  readonly severity: "failure" | "note";
  /** Absent when the whole call has no partner. */
  readonly field?: string;
  readonly message: string;
}

export interface Drift {
  readonly findings: readonly DriftFinding[];
  readonly pairedCount: number;
}

export interface DriftSetup {
  readonly settings: MatchSettings;
  /** It has learned from the live calls. */
  readonly redactor: Redactor;
  /** Whether the run should have made this recorded call. */
  readonly isExpected: (recorded: Interaction) => boolean;
}

/** Compares a run's live calls with a recording. */
export function findDrift(
  recording: Recording,
  live: readonly Interaction[],
  { settings, redactor, isExpected }: DriftSetup,
): Drift {
  const matcher = new Matcher(recording, settings);
  const answers = live.map(({ outcome }) => outcomeFields(outcome));
  const firstAnswered = firstPlaces(answers);
  const requests = live.map(({ request }) => matcher.live(request));
  const { pairs, removed, added } = pairRequests(
    [Array.from(recording.calls(), ({ request }) => request), live.map(({ request }) => request)],
    matcher.rules,
    digester(recording.info.salt),
    (before, after) => {
      const wasAnswered = (text: string): boolean => (firstAnswered.get(text) ?? Infinity) < after;
      const request = requests[after] as (typeof requests)[number];
      return matcher.differences(before, request).every((difference) => changesEveryRun(difference, wasAnswered));
    },
  );

  const liveCall = (position: number): Pick<DriftFinding, "method" | "url"> => {
    const { method, url } = redactor.maskRequest((live[position] as Interaction).request);
    return { method, url };
  };
  const changesOf = (recorded: Fields, answer: Fields): Change[] => {
    // A secret may be a key, as in an answer that lists usage by API key.
    if (![...recorded.keys()].some(hasPlaceholder)) return structuralChanges(recorded, answer);
    return structuralChanges(recorded, new Map(Array.from(answer, ([name, value]) => [redactor.mask(name), value])));
  };
  const findings: DriftFinding[] = [
    ...pairs.flatMap(([before, after]) =>
      changesOf(outcomeFields(recording.at(before).outcome), answers[after] as Fields).map((change) => ({
        ...liveCall(after),
        ...change,
        field: redactor.mask(change.field),
      })),
    ),
    ...added.map(
      (after) => ({ ...liveCall(after), severity: "failure", message: "this call is not in the recording" }) as const,
    ),
    ...removed
      .filter((before) => isExpected(recording.at(before)))
      .map((before) => {
        const { method, url } = recording.at(before).request;
        return { method, url, severity: "failure", message: `recorded call #${before + 1} is no longer made` } as const;
      }),
  ];
  return { findings, pairedCount: pairs.length };
}

/** For each value in any answer, the first answer that has it. */
function firstPlaces(answers: readonly Fields[]): Map<string, number> {
  const places = new Map<string, number>();
  for (const [position, fields] of answers.entries()) {
    for (const [name, value] of fields) {
      if (name.startsWith("body") && !places.has(value.slice(1))) places.set(value.slice(1), position);
    }
  }
  return places;
}

/** An id, a time, or a value that the API itself gave out earlier in this run. */
function changesEveryRun(
  { field, recorded, live, isCredential }: Difference,
  wasAnswered: (text: string) => boolean,
): boolean {
  if (isCredential) return true;
  const [before, after] = [recorded && textOf(recorded), live && textOf(live)];
  if (before === undefined || after === undefined) return false;
  const isHidden = recorded?.[0] === DIGEST;
  if (field.startsWith("path.")) return wasAnswered(after) || (looksLikeId(after) && (isHidden || looksLikeId(before)));
  const key = field.slice(parentOf(field).length + 1);
  return (
    (after !== "" && wasAnswered(after)) ||
    before.includes("[redacted-") ||
    /^id$|[_-]id$|Id$|cursor|token|^if-(none-)?match$/.test(key) ||
    changingKind(key, before, after) !== undefined ||
    changingPart(before, after) !== undefined
  );
}
