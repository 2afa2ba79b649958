import type { HttpRequest, Interaction, SessionInfo } from "../interaction/types.ts";
import type { Settings } from "../options/options.ts";

export type RedactSettings = Pick<Settings, "redact" | "redactEnv" | "keep" | "showPaths" | "matchHeader">;

export interface Redacted {
  /** One for each interaction given, in the same order. */
  readonly interactions: readonly Interaction[];
  readonly secretVariables: SessionInfo["secretVariables"];
  readonly redactedCount: number;
  /** URLs left in bodies. */
  readonly urlCount: number;
}

/** Learns one run's secrets, and removes them from whatever is about to be written or shown. */
export interface Redactor {
  learnEnvironment(variables: Readonly<Record<string, string | undefined>>): void;
  /** Learns the secrets in live traffic. */
  learn(traffic: Pick<Interaction, "request"> & Partial<Interaction>): void;
  /** Learns a value that stood where a recording has a placeholder. */
  learnValue(value: string): void;
  /** Any text, without the secrets in it: by name, value and shape. Masked JSON is still JSON. */
  mask(text: string): string;
  /** For a report: the path stays readable, and every header stays, with secrets masked. */
  maskRequest(request: HttpRequest): HttpRequest;
  /**
   * Learns from all of these interactions, then gives them as a store may hold them. Redacting stored interactions
   * again changes only what today's rules newly find, so recordings can be appended to, imported and mended.
   */
  redact(interactions: readonly Interaction[], salt: string): Redacted;
}
