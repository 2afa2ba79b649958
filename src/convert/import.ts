import { codeOf, messageOf, OfftapeError } from "../errors.ts";
import { headerValue } from "../interaction/headers.ts";
import type { Interaction, Session } from "../interaction/types.ts";
import { createRedactor } from "../redact/redactor.ts";
import type { RedactSettings } from "../redact/types.ts";
import type { Recorder } from "../store/refusals.ts";
import { newSalt, sizeGuard } from "../store/save.ts";
import { type Exchange, type Importer, type ImportSource, timeOf } from "./importer.ts";
import { importGoVcr } from "./importers/go-vcr.ts";
import { importHar } from "./importers/har.ts";
import { importNock } from "./importers/nock.ts";
import { importPolly } from "./importers/polly.ts";
import { importRubyVcr } from "./importers/ruby-vcr.ts";
import { importVcrpy } from "./importers/vcrpy.ts";
import { interactionFrom } from "./interaction.ts";

export const IMPORTERS: Readonly<Record<Recorder, Importer>> = {
  nock: importNock,
  vcrpy: importVcrpy,
  "Polly.js": importPolly,
  "go-vcr": importGoVcr,
  "Ruby VCR": importRubyVcr,
  HAR: importHar,
};

export interface Imported {
  readonly session: Omit<Session, "id">;
  readonly redactedCount: number;
  /** The other tool's placeholders that became wildcards. */
  readonly placeholderCount: number;
}

/** Makes a session of another tool's exchanges, redacted as a recording is. */
export function importSession(exchanges: Iterable<Exchange>, source: ImportSource, settings: RedactSettings): Imported {
  const captured: Interaction[] = [];
  const addSize = sizeGuard(source.path);
  let placeholderCount = 0;
  let firstAt: number | undefined;
  let answeredAt: number | undefined;
  try {
    for (const exchange of exchanges) {
      const { startedAt, outcome } = exchange;
      firstAt ??= startedAt;
      if (outcome.kind === "response") answeredAt ??= timeOf(headerValue(outcome.headers, "date"));
      const startMs = Math.max(0, (startedAt ?? 0) - (firstAt ?? 0));
      const interaction = interactionFrom(exchange, startMs, source, () => placeholderCount++);
      if (!interaction) continue;
      addSize(interaction);
      captured.push(interaction);
    }
  } catch (error) {
    // A limit on one body does not know the file's name.
    if (codeOf(error) !== "ERR_OFFTAPE_LIMIT" || messageOf(error).startsWith(source.path)) throw error;
    throw new OfftapeError("ERR_OFFTAPE_LIMIT", `${source.path}: ${messageOf(error)}.`);
  }

  const redactor = createRedactor(settings);
  redactor.learnEnvironment(process.env);
  const salt = newSalt();
  const { interactions, secretVariables, redactedCount } = redactor.redact(captured, salt);
  const time = firstAt ?? answeredAt;
  const recordedAt = time === undefined ? undefined : new Date(time).toISOString();
  const session = { status: "completed", recordedAt, salt, secretVariables, addresses: {}, interactions } as const;
  return { session, redactedCount, placeholderCount };
}
