import type { Interaction } from "../interaction/types.ts";
import { Finder } from "./finder.ts";
import { filledCredentials } from "./looks.ts";
import { piecesOf } from "./pieces.ts";
import type { RedactSettings } from "./types.ts";

export { countUrls } from "./urls.ts";

/** Where a secret is, and why it is taken for one. Neither gives the value away. */
export interface Finding {
  readonly place: string;
  readonly rule: string;
}

/** Building the tables costs more than searching a small interaction. */
const finders = new WeakMap<RedactSettings, Finder>();

/**
 * The secrets that a stored interaction still holds: by name, by shape, and by the values of the secret variables in
 * `environment`, which is read once for each `settings`.
 */
export function findSecrets(
  interaction: Interaction,
  settings: RedactSettings,
  environment: Readonly<Record<string, string | undefined>> = {},
): Finding[] {
  const finder = finders.get(settings) ?? new Finder(settings);
  if (!finders.has(settings)) {
    for (const [name, value] of Object.entries(environment)) if (value) finder.learnVariable(name, value);
    finders.set(settings, finder);
  }
  const found = piecesOf(interaction, finder.names).flatMap((piece) => {
    if (piece.content.length === 0) return [];
    const rules = new Set(finder.findAlone(piece).map(({ rule }) => rule));
    return Array.from(rules, (rule) => ({ place: piece.place, rule }));
  });
  const filled = filledCredentials(interaction.request.credentials);
  return [...found, ...filled.map((name) => ({ place: `request credential ${name}`, rule: "not a placeholder" }))];
}
