import { walkJson } from "../../interaction/json.ts";
import { type JsonObject, parseBody, type Steps } from "../json-value.ts";

/** What a server said to one operation. The `$` keys are the roots of paths. */
export interface Answer {
  /** `toolError` is a result with `isError`; `protocolError` is a JSON-RPC error. */
  readonly kind: "result" | "toolError" | "protocolError";
  /** The text, parsed if it is a JSON object or array; or the items of a list. */
  readonly $body: unknown;
  readonly $text: string;
  /** The whole result, or the error's `code`, `message` and `data`. */
  readonly $result: JsonObject;
  /** The body with every integer as a number, however long, for schemas. */
  readonly roundedBody: unknown;
}

/** One reason why a case failed. Its values are as the server gave them, secrets included. */
export interface Failure {
  readonly message: string;
  /** Where `expected` and `actual` stand, from a root. With it, a value that is `undefined` is reported as missing. */
  readonly steps?: Steps;
  readonly expected?: unknown;
  readonly actual?: unknown;
}

export function textAnswer(kind: Answer["kind"], result: JsonObject, text: string): Answer {
  const roundedBody = parseBody(text);
  const hasLongInteger = roundedBody !== text && /[:,[]\s*-?\d{16}/.test(text);
  const $body = hasLongInteger ? JSON.parse(quoteLongIntegers(text)) : roundedBody;
  return { kind, $body, $text: text, $result: result, roundedBody };
}

export function valueAnswer(kind: Answer["kind"], result: JsonObject, body: unknown): Answer {
  return { kind, $body: body, $text: JSON.stringify(body), $result: result, roundedBody: body };
}

/** A double would round them, so two different ids would be equal and a saved one would be wrong. */
function quoteLongIntegers(text: string): string {
  let quoted = "";
  let copied = 0;
  const skip = (): void => {};
  const value = (kind: string, start: number, end: number): void => {
    const token = kind === "number" ? text.slice(start, end) : "";
    if (!/^-?\d+$/.test(token) || Number.isSafeInteger(Number(token))) return;
    quoted += `${text.slice(copied, start)}"${token}"`;
    copied = end;
  };
  walkJson(text, { open: skip, close: skip, key: skip, value });
  return quoted + text.slice(copied);
}
