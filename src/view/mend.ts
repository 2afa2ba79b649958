import { REDACTED } from "../interaction/placeholders.ts";
import { sessionOf } from "../interaction/recording.ts";
import type { Session } from "../interaction/types.ts";
import { isVolatileRequestHeader } from "../interaction/volatile.ts";
import { createRedactor } from "../redact/redactor.ts";
import type { RedactSettings } from "../redact/types.ts";
import { openStore, requireRecording } from "../store/open.ts";

/** Redacts every session of a file by today's rules, and returns how many values that removed. */
export function mend(path: string, settings: RedactSettings): number {
  const store = openStore({ path });
  try {
    // Claimed before they are read, so that a recording saved in between cannot be undone.
    const claims = store.sessionIds().map((id) => ({ id, claim: store.claim(id) }));
    const held = claims.map(({ id, claim }) => ({ claim, session: sessionOf(requireRecording(store, id)) }));
    const sessions = held.map(({ session }) => session);
    // Which paths and headers to store was chosen when recording, and a mend must not undo that.
    const matchHeader = [...settings.matchHeader, ...headersKeptForMatching(sessions)];
    const redactor = createRedactor({ ...settings, showPaths: ["*"], matchHeader });
    redactor.learnEnvironment(process.env);
    // One session may echo what only another names as a secret.
    for (const { interactions } of sessions) for (const interaction of interactions) redactor.learn(interaction);

    let removed = 0;
    for (const { claim, session } of held) {
      const { interactions, secretVariables, redactedCount } = redactor.redact(session.interactions, session.salt);
      if (redactedCount === 0) continue;
      claim.write({ ...session, interactions, secretVariables: { ...secretVariables, ...session.secretVariables } });
      removed += redactedCount;
    }
    return removed;
  } finally {
    store.close();
  }
}

/** The headers that only `--match-header` would have stored. */
function headersKeptForMatching(sessions: readonly Session[]): Set<string> {
  const names = new Set<string>();
  for (const { request } of sessions.flatMap(({ interactions }) => interactions)) {
    for (const [name, value] of request.headers) {
      if (value === REDACTED || isVolatileRequestHeader(name)) names.add(name.toLowerCase());
    }
  }
  return names;
}
