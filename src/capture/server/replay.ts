import type { Replay } from "../../engine/tape.ts";
import { cutInto } from "../../interaction/body.ts";
import { encodeBody, encodePieces } from "../../interaction/codings.ts";
import type { HttpResponse } from "../../interaction/types.ts";
import { nextTurn } from "../node/platform.ts";
import type { Call, Client } from "./call.ts";
import { aborted, pause, stopwatch } from "./clock.ts";
import { hasBody, wireCodings, wireHeaders } from "./wire.ts";

/** A stream that fails drops what its reader has not taken yet, so the reader is given a moment. */
const BEFORE_ERROR_MS = 25;

/** How much longer than last time a client that gave up is left waiting, so that it gives up again. */
const OUTWAIT_MS = 1000;

/** Waits until a recorded time, if the replay keeps to them. */
export type Pacer = (atMs: number) => Promise<void> | undefined;

export function pacerOf({ paced, delayMs }: Replay, over: AbortSignal): Pacer {
  const elapsed = stopwatch();
  return (atMs) => pause(delayMs + (paced ? atMs : 0) - elapsed(), over);
}

function sendHead({ client, method }: Call, response: HttpResponse, wire: readonly Buffer[]): void {
  const { status, statusText, interim } = response;
  if (interim) for (const early of interim) client.interim(early);
  client.head({ status, statusText, headers: wireHeaders(response, method, wire) }, isHeadOnly(response, wire));
}

const isHeadOnly = ({ trailers, end }: HttpResponse, wire: readonly Buffer[]): boolean =>
  !trailers && !end && wire.every((piece) => piece.length === 0);

function wholeBody({ method }: Call, response: HttpResponse): Buffer[] {
  return hasBody(method, response.status) ? [encodeBody(response.body, wireCodings(response))] : [];
}

function streamedBody(response: HttpResponse): Promise<readonly Buffer[]> {
  const { body, chunks = [], end } = response;
  const sizes = chunks.map(({ size }) => size);
  return encodePieces(cutInto(body, sizes), wireCodings(response), !end);
}

/** Plays the usual outcome, a whole response that is due now, within this tick. False if this is another kind. */
export function playAtOnce(call: Call, { outcome, paced, delayMs }: Replay): boolean {
  if (outcome.kind !== "response" || paced || delayMs > 0 || outcome.chunks || outcome.end) return false;
  const wire = wholeBody(call, outcome);
  sendHead(call, outcome, wire);
  for (const piece of wire) call.client.write(piece);
  call.client.end(outcome.trailers);
  return true;
}

/** Ends an exchange as its recording ended. */
export async function conclude(client: Client, { end, trailers }: HttpResponse, over: AbortSignal): Promise<void> {
  if (!end) return client.end(trailers);
  if (end === "open") return stayOpen(client, over);
  await pause(BEFORE_ERROR_MS, over);
  client.fail(end);
}

async function stayOpen(client: Client, over: AbortSignal): Promise<void> {
  await aborted(over);
  client.abort();
}

/** Plays any outcome. When `over` aborts, the rest is sent without waiting. The end also waits for `mayEnd`. */
export async function play(call: Call, replay: Replay, over: AbortSignal, mayEnd?: Promise<unknown>): Promise<void> {
  const { client } = call;
  const { outcome } = replay;
  if (outcome.kind === "unanswered") return stayOpen(client, over);
  const until = pacerOf(replay, over);
  await until(outcome.atMs);
  if (outcome.kind === "error") return client.fail({ code: outcome.code, message: outcome.message });

  const { chunks, end, gaveUpMs } = outcome;
  const isStream = (chunks || end) && hasBody(call.method, outcome.status);
  const wire = isStream ? await streamedBody(outcome) : wholeBody(call, outcome);
  if (isHeadOnly(outcome, wire)) await mayEnd;
  sendHead(call, outcome, wire);

  const elapsed = stopwatch();
  const outwait = (ms: number): Promise<void> | undefined => pause(ms + OUTWAIT_MS - elapsed(), over);
  for (const [index, piece] of wire.entries()) {
    const atMs = chunks?.[index]?.atMs ?? outcome.atMs;
    if (gaveUpMs !== undefined && atMs > gaveUpMs) await outwait(gaveUpMs);
    await (until(atMs) ?? (index > 0 && nextTurn()));
    client.write(piece);
  }
  if (gaveUpMs !== undefined) await outwait(gaveUpMs);
  await mayEnd;
  await conclude(client, outcome, over);
}
