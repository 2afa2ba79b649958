import { totalSize } from "../../interaction/body.ts";
import { headerValue } from "../../interaction/headers.ts";
import type { Header, HttpResponse, Interaction, Outcome, StoredRequest } from "../../interaction/types.ts";
import { normalUrl } from "../../interaction/url.ts";
import { bytesOf, frameOf } from "../fields.ts";
import { layOut } from "./layout.ts";
import type { WrittenInteraction, WrittenRequest, WrittenResponse } from "./schema.ts";

type Message = WrittenRequest | WrittenResponse;

const JSON_TYPE: Header = ["content-type", "application/json"];

/** Fills in what a person may leave out. Throws a message that begins with the place, within the interaction. */
export function interactionOf(written: WrittenInteraction, bodies: readonly Buffer[]): Interaction {
  const request = requestOf(written.request, bodies);
  const interaction = { request, outcome: outcomeOf(written, bodies), startMs: written.startMs ?? 0 };
  return written.case === undefined ? interaction : { ...interaction, caseId: written.case };
}

function requestOf(written: WrittenRequest, bodies: readonly Buffer[]): StoredRequest {
  const url = normalUrl(written.url);
  if (url === undefined) throw new Error(".request.url: its host or port is not valid");
  const unknown = written.headers ? written.unknown : [...new Set(["headers" as const, ...(written.unknown ?? [])])];
  const request: { -readonly [Key in keyof StoredRequest]: StoredRequest[Key] } = {
    method: written.method?.toUpperCase() ?? "GET",
    url,
    headers: headersOf(written, !unknown?.includes("headers")),
    body: bodyOf(written, bodies, ".request"),
  };
  if (written.pathDigests) request.pathDigests = written.pathDigests;
  if (written.credentials) request.credentials = written.credentials;
  if (unknown) request.unknown = unknown;
  return request;
}

function outcomeOf({ response, error, unanswered, frames }: WrittenInteraction, bodies: readonly Buffer[]): Outcome {
  if (countGiven(response, error, unanswered) !== 1) {
    throw new Error(': give exactly one of "response", "error" and "unanswered"');
  }
  if (response && frames) throw new Error('.frames: move them inside "response"');
  if (response) return responseOf(response, bodies);
  const said = frames && { frames: frames.map(frameOf) };
  if (!error) return { kind: "unanswered", ...said };
  return { kind: "error", code: error.code, message: error.message ?? error.code, atMs: error.atMs ?? 0, ...said };
}

function responseOf(written: WrittenResponse, bodies: readonly Buffer[]): HttpResponse {
  const { status = 200, atMs = 0, chunks, frames } = written;
  const response: { -readonly [Key in keyof HttpResponse]: HttpResponse[Key] } = {
    kind: "response",
    status,
    headers: headersOf(written, true),
    body: bodyOf(written, bodies, ".response"),
    atMs,
  };
  if (chunks) {
    const hasContent = chunks.every((chunk) => chunk.size === undefined) && response.body.length === 0;
    const pieces = hasContent ? chunks.map(bytesOf) : undefined;
    if (pieces) response.body = Buffer.concat(pieces);
    else if (totalSize(chunks) !== response.body.length || chunks.some(({ text, base64 }) => text ?? base64)) {
      throw new Error(".response.chunks: their sizes do not add up to the body. If you edited it, remove the chunks");
    }
    response.chunks = chunks.map((chunk, at) => ({
      size: pieces?.[at]?.length ?? chunk.size ?? 0,
      atMs: chunk.atMs ?? atMs,
    }));
  }
  if (frames) response.frames = frames.map(frameOf);
  if (written.statusText !== undefined) response.statusText = written.statusText;
  if (written.interim) response.interim = written.interim;
  if (written.trailers) response.trailers = written.trailers;
  if (written.end) response.end = written.end;
  if (written.gaveUpMs !== undefined) response.gaveUpMs = written.gaveUpMs;
  if (written.wireCoding !== undefined) response.wireCoding = written.wireCoding;
  if (written.pathMarker !== undefined) response.pathMarker = written.pathMarker;
  return response;
}

/** `json` implies a Content-Type, unless the headers are known only in part. */
function headersOf({ headers = [], json }: Message, areAll: boolean): Header[] {
  const pairs = Array.isArray(headers)
    ? headers
    : Object.entries(headers).flatMap(([name, values]) => [values].flat().map((one): Header => [name, String(one)]));
  const isImplied = areAll && json !== undefined && headerValue(pairs, "content-type") === undefined;
  return isImplied ? [...pairs, JSON_TYPE] : pairs;
}

function bodyOf(message: Message, bodies: readonly Buffer[], place: string): Buffer {
  const { json, layout, text, base64 } = message;
  if (countGiven(json, text, base64) > 1) throw new Error(`${place}: give only one of "json", "text" and "base64"`);
  if (json === undefined) return bytesOf(message);
  const body = bodies[json as number];
  if (!body) throw new Error(`${place}: write its keys without escapes`);
  return layout ? Buffer.from(layOut(body.toString(), layout)) : body;
}

function countGiven(...values: unknown[]): number {
  return values.filter((value) => value !== undefined).length;
}
