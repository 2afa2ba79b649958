import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { REDACTED } from "../../interaction/placeholders.ts";
import type { Header } from "../../interaction/types.ts";
import { createRedactor } from "../../redact/redactor.ts";
import type { Redactor, RedactSettings } from "../../redact/types.ts";
import type { Target } from "../client/target.ts";
import { isPosition, type Steps, valueAt } from "../json-value.ts";

const JSON_HEADERS: readonly Header[] = [["content-type", "application/json"]];

/** Knows the secrets that pass between offtape and the server. The coordinator knows those in the server's own calls. */
export class Secrets {
  readonly #redactor: Redactor;
  readonly #maskTraffic: (text: string) => string;

  constructor(
    settings: RedactSettings,
    { command, url, headers }: Target,
    maskTraffic = (text: string): string => text,
  ) {
    this.#maskTraffic = maskTraffic;
    this.#redactor = createRedactor(settings);
    for (const variables of [process.env, dotenv(), namedValuesIn(command)]) this.#redactor.learnEnvironment(variables);
    if (url) this.#redactor.learn({ request: { method: "POST", url: url.href, headers, body: Buffer.alloc(0) } });
    for (const [, value] of headers) this.#redactor.learnValue(value);
  }

  /** Learns the values under secret names in a tool's input or result, in case they are echoed elsewhere. */
  learn(json: string): void {
    const request = { method: "POST", url: "http://localhost/", headers: JSON_HEADERS, body: Buffer.from(json) };
    this.#redactor.learn({ request });
  }

  readonly mask = (text: string): string => this.#redactor.mask(this.#maskTraffic(text));

  /** Redactors put off their learning until they mask. This has them do it while the server is busy with a case. */
  readonly catchUp = (): void => void this.mask("");

  /** Masks a value together with the keys above it, since one of them may be a secret name. */
  maskAt([, ...keys]: Steps, value: unknown): unknown {
    if (value === undefined) return undefined;
    const wrapped = keys.reduceRight((inner, key) => (isPosition(key) ? [inner] : { [key]: inner }), value);
    const steps = keys.map((key) => (isPosition(key) ? "0" : key));
    const masked = valueAt(JSON.parse(this.mask(JSON.stringify([wrapped]))), ["0", ...steps]);
    return masked === undefined ? REDACTED : masked;
  }
}

/** The server may load this file itself, and no coordinator may be there to see it. */
function dotenv(): Record<string, string> {
  try {
    return parseEnv(readFileSync(".env", "utf8")) as Record<string, string>;
  } catch {
    return {};
  }
}

/** `--api-key VALUE`, `--api-key=VALUE` and `API_KEY=VALUE`. */
function namedValuesIn(command: readonly string[]): Record<string, string> {
  const pairs = command.flatMap((word, position) => {
    const [, name, value = command[position + 1]] = /^(?=--|\w+=)-*([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    return name && value ? [[name, value]] : [];
  });
  return Object.fromEntries(pairs);
}
