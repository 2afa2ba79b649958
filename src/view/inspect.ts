import type { Recording } from "../interaction/types.ts";
import type { Settings } from "../options/options.ts";
import { countUrls, findSecrets } from "../redact/findings.ts";
import { overAge } from "../report/age.ts";
import { withProgress } from "../report/progress.ts";
import { DEFAULT_SESSION, type SessionStore } from "../store/types.ts";

/** What `check` has to say of one session. No part of it quotes the traffic. */
export interface Inspection {
  readonly interactionCount: number;
  readonly urlCount: number;
  /** A line for each kind of place that holds a secret. */
  readonly secrets: readonly string[];
  readonly problems: readonly string[];
}

const MOST_NUMBERS_SHOWN = 8;

/** Reads every interaction, so it throws for damage anywhere in the file. */
export function inspect(store: SessionStore, settings: Settings): Inspection[] {
  return store.sessionIds().map((id) => inspectSession(store.read(id) as Recording, store.path, settings));
}

function inspectSession(recording: Recording, path: string, settings: Settings): Inspection {
  const { info, count } = recording;
  const numbersByPlace = new Map<string, number[]>();
  let number = 0;
  let urlCount = 0;
  for (const interaction of withProgress(`Checking ${path}`, recording.interactions(), count)) {
    number++;
    urlCount += countUrls(interaction);
    for (const { place, rule } of findSecrets(interaction, settings, process.env)) {
      // A long conversation would otherwise get a line for each of its messages.
      const key = `${place.replace(/^message \d+$/, "a message")} (${rule})`;
      const numbers = numbersByPlace.get(key) ?? [];
      if (numbers.at(-1) !== number) numbers.push(number);
      numbersByPlace.set(key, numbers);
    }
  }
  const lead = info.id === DEFAULT_SESSION ? "" : `session "${info.id}": `;
  return {
    interactionCount: count,
    urlCount,
    secrets: Array.from(numbersByPlace, ([place, numbers]) => `${lead}secret in ${listed(numbers)}: ${place}`),
    problems: problemsOf(recording, settings).map((problem) => lead + problem),
  };
}

function listed(numbers: readonly number[]): string {
  const shown = numbers.slice(0, MOST_NUMBERS_SHOWN).map((number) => `#${number}`);
  return shown.join(", ") + (numbers.length > shown.length ? ` and ${numbers.length - shown.length} more` : "");
}

function problemsOf({ info: { status, recordedAt } }: Recording, { maxAge }: Settings): string[] {
  const problems = status === "failed" ? ["it is the capture of a failed run. Record it again, or delete it."] : [];
  const tooOld = overAge(recordedAt, maxAge, Date.now());
  return tooOld ? [...problems, `it ${tooOld}. Record it again.`] : problems;
}
