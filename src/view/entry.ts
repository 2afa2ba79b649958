import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { StringDecoder } from "node:string_decoder";
import type { HttpResponse, Interaction, Outcome } from "../interaction/types.ts";
import type { Content, Entry, ResponseView, Row } from "./types.ts";

export function rowOf(session: string, number: number, { request, outcome, startMs, caseId }: Interaction): Row {
  const response = outcome.kind === "response" ? outcome : undefined;
  const waitMs = outcome.kind === "unanswered" ? 0 : outcome.atMs;
  let size = response?.body.length ?? 0;
  for (const frame of response?.frames ?? []) if (frame.from === "server") size += frame.data.length;
  return {
    session,
    number,
    case: caseId,
    method: request.method,
    url: request.url,
    status: response?.status,
    error: errorOf(outcome),
    open: outcome.kind === "unanswered" || response?.end === "open" || undefined,
    size,
    startMs,
    waitMs,
    durationMs: Math.max(waitMs, response?.chunks?.at(-1)?.atMs ?? 0, outcome.frames?.at(-1)?.atMs ?? 0),
  };
}

/** Of each body and frame, at most `mostBytes` are kept. */
export function entryOf(row: Row, { request, outcome }: Interaction, mostBytes = Number.POSITIVE_INFINITY): Entry {
  const { headers, credentials, pathDigests, unknown, body } = request;
  return {
    ...row,
    request: { headers, credentials, pathDigests, unknown, body: contentOf(body, mostBytes) },
    response: outcome.kind === "response" ? responseOf(outcome, mostBytes) : undefined,
    frames: outcome.frames?.map((frame) => ({ ...frame, data: contentOf(frame.data, mostBytes) })),
  };
}

function errorOf(outcome: Outcome): Row["error"] {
  const end = outcome.kind === "response" ? outcome.end : outcome;
  return typeof end === "object" && "code" in end ? { code: end.code, message: end.message } : undefined;
}

function responseOf(response: HttpResponse, mostBytes: number): ResponseView {
  const { headers, interim, chunks, trailers } = response;
  return {
    statusText: response.statusText ?? STATUS_CODES[response.status],
    interim,
    headers,
    body: contentOf(response.body, mostBytes),
    chunks,
    trailers,
  };
}

function contentOf(bytes: Buffer, mostBytes: number): Content {
  const size = bytes.length;
  const truncated = size > mostBytes || undefined;
  const kept = truncated ? bytes.subarray(0, mostBytes) : bytes;
  // The decoder holds back a character that the cut split.
  if (isUtf8(bytes)) return { size, truncated, text: new StringDecoder().write(kept) };
  return { size, truncated, base64: kept.toString("base64"), sha256: createHash("sha256").update(bytes).digest("hex") };
}
