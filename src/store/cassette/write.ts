import { cutInto } from "../../interaction/body.ts";
import { headerValue } from "../../interaction/headers.ts";
import type { Chunk, HttpResponse, Interaction, Recording, StoredRequest } from "../../interaction/types.ts";
import { isText, sorted, spell, spellFrame } from "../fields.ts";
import { DEFAULT_SESSION } from "../types.ts";
import { layOut, layoutOf } from "./layout.ts";
import { VERSION } from "./schema.ts";

/** Prints a value whose lines, after the first, are led by `margin`. */
type Printer = (margin: string) => string;
type Fields = Readonly<Record<string, unknown>>;

const STEP = "  ";
/** Nobody reviews a larger body line by line, and indenting it could multiply its size. */
const LARGEST_SPREAD_BODY = 4 * 2 ** 20;

/** The text of a cassette, in pieces. The default session is the top level, and any others follow it. */
export function* cassetteText(recordings: readonly Recording[], $schema?: string): Iterable<string> {
  const main = recordings.find(({ info }) => info.id === DEFAULT_SESSION);
  const others = recordings.filter((recording) => recording !== main);
  yield `{${members({ $schema, version: VERSION }, STEP)}`;
  if (main) yield* sessionText(main, STEP);
  for (const [at, recording] of others.entries()) {
    yield `${at === 0 ? ',\n  "sessions": [' : ","}\n    {\n      "id": ${JSON.stringify(recording.info.id)}`;
    yield* sessionText(recording, STEP.repeat(3));
    yield "\n    }";
  }
  yield others.length > 0 ? "\n  ]\n}\n" : "\n}\n";
}

function* sessionText(recording: Recording, margin: string): Iterable<string> {
  const { status, recordedAt, salt, secretVariables, addresses } = recording.info;
  const unlessEmpty = (map: Fields): Printer | undefined => (Object.keys(map).length ? block(sorted(map)) : undefined);
  const head = {
    status: status === "completed" ? undefined : status,
    recordedAt,
    salt,
    secretVariables: unlessEmpty(secretVariables),
    addresses: unlessEmpty(addresses),
  };
  yield `,${members(head, margin)},\n${margin}"interactions": [`;
  let separator = "";
  for (const interaction of recording.interactions()) {
    yield `${separator}\n${margin}${STEP}${interactionBlock(interaction)(margin + STEP)}`;
    separator = ",";
  }
  yield separator ? `\n${margin}]` : "]";
}

function interactionBlock({ caseId, startMs, request, outcome }: Interaction): Printer {
  const { method, url, pathDigests, headers, credentials, unknown } = request;
  return block({
    case: caseId,
    startMs,
    request: block({ method, url, pathDigests, headers: lines(headers), credentials, unknown, ...bodyFields(request) }),
    response: outcome.kind === "response" ? responseBlock(outcome) : undefined,
    error: outcome.kind === "error" ? { code: outcome.code, message: outcome.message, atMs: outcome.atMs } : undefined,
    unanswered: outcome.kind === "unanswered" || undefined,
    frames: outcome.kind === "response" ? undefined : outcome.frames && lines(outcome.frames.map(spellFrame)),
  });
}

function responseBlock(response: HttpResponse): Printer {
  const { status, statusText, atMs, interim, headers, chunks, frames, trailers } = response;
  const body = bodyFields(response);
  // One JSON document reads best whole, and so does text that was cut in the middle of a character.
  const readable = chunks && "text" in body ? textChunks(response.body, chunks) : undefined;
  return block({
    status,
    statusText,
    atMs,
    interim: interim && lines(interim),
    headers: lines(headers),
    ...(!readable && body),
    chunks: chunks && lines(readable ?? chunks.map((chunk) => ({ atMs: chunk.atMs, size: chunk.size }))),
    frames: frames && lines(frames.map(spellFrame)),
    trailers: trailers && lines(trailers),
    end: response.end,
    gaveUpMs: response.gaveUpMs,
    wireCoding: response.wireCoding,
    pathMarker: response.pathMarker,
  });
}

function textChunks(body: Buffer, chunks: readonly Chunk[]): Fields[] | undefined {
  const pieces = cutInto(
    body,
    chunks.map(({ size }) => size),
  );
  return pieces.every(isText) ? chunks.map(({ atMs }, at) => ({ atMs, text: String(pieces[at]) })) : undefined;
}

function bodyFields({ headers, body, unknown }: Pick<StoredRequest, "headers" | "body" | "unknown">): Fields {
  if (body.length === 0) return {};
  const spelled = spell(body);
  if (!("text" in spelled) || body.length > LARGEST_SPREAD_BODY) return spelled;
  const { text } = spelled;
  // Without a Content-Type, reading `json` back would add one.
  const mayBeJson = headerValue(headers, "content-type") !== undefined || unknown?.includes("headers");
  const layout = mayBeJson ? layoutOf(body, text) : undefined;
  if (layout) {
    const json: Printer = (margin) => layOut(text, { indent: STEP.length }, margin);
    return { layout: Object.keys(layout).length > 0 ? layout : undefined, json };
  }
  return /\n./s.test(text) ? { text: lines(text.split(/(?<=\n)/)) } : spelled;
}

/** An object with one field a line. */
function block(fields: Fields): Printer {
  return (margin) => `{${members(fields, margin + STEP)}\n${margin}}`;
}

/** An array with one item a line. */
function lines(items: readonly unknown[]): Printer {
  return (margin) => {
    const lead = `\n${margin}${STEP}`;
    return items.length === 0 ? "[]" : `[${lead}${items.map(inline).join(`,${lead}`)}\n${margin}]`;
  };
}

function members(fields: Fields, margin: string): string {
  let text = "";
  for (const [key, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    const printed = typeof value === "function" ? value(margin) : inline(value);
    text += `${text && ","}\n${margin}${JSON.stringify(key)}: ${printed}`;
  }
  return text;
}

function inline(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  const given = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{ ${given.map(([key, item]) => `${JSON.stringify(key)}: ${inline(item)}`).join(", ")} }`;
}
