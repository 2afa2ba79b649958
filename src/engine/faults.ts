import type { HttpRequest, HttpResponse, NetworkError, Outcome } from "../interaction/types.ts";
import { hostMatches } from "../interaction/url.ts";
import type { Fault, FaultEffect } from "../options/faults.ts";
import { jsonResponse } from "./synthetic.ts";

export interface Injection {
  readonly delayMs: number;
  /** Takes the place of the recorded outcome, which stays unused for the client's next try. */
  readonly failure?: Outcome;
}

const RESET: NetworkError = { code: "ECONNRESET", message: "read ECONNRESET (injected by offtape)" };

/** Gives a function that says what befalls each replayed request. One seed gives one sequence. */
export function faultInjector(
  faults: readonly Fault[],
  seed: number,
): (request: HttpRequest, recorded: Outcome) => Injection {
  const states = faults.map((fault, index) => ({ fault, seen: 0, random: randomSequence(seed + index * 0x9e3779b9) }));
  return (request, recorded) => {
    let delayMs = 0;
    let failure: Outcome | undefined;
    for (const state of states) {
      const { effect, first = Infinity, every = 1, rate = 1 } = state.fault;
      if (!appliesTo(state.fault, request)) continue;
      state.seen++;
      if (state.seen > first || state.seen % every !== 0 || state.random() >= rate) continue;
      if (effect.kind === "latency")
        delayMs += Math.round(effect.minMs + state.random() * (effect.maxMs - effect.minMs));
      else failure ??= failureOf(effect, request, recorded);
    }
    return { delayMs, failure };
  };
}

function appliesTo({ host, method }: Fault, request: HttpRequest): boolean {
  if (method !== undefined && method !== request.method) return false;
  if (host === undefined) return true;
  const url = new URL(request.url);
  return hostMatches(host, url.hostname) || host === url.host;
}

function failureOf(
  effect: Exclude<FaultEffect, { kind: "latency" }>,
  request: HttpRequest,
  recorded: Outcome,
): Outcome {
  switch (effect.kind) {
    case "status": {
      const error = { code: "ERR_OFFTAPE_FAULT", message: `status ${effect.status} injected by offtape` };
      return jsonResponse(
        effect.status,
        { ...error, error },
        effect.retryAfter ? [["retry-after", effect.retryAfter]] : [],
      );
    }
    case "offline": {
      const message = `getaddrinfo ENOTFOUND ${new URL(request.url).hostname} (injected by offtape)`;
      return { kind: "error", code: "ENOTFOUND", message, atMs: 0 };
    }
    case "hang":
      return { kind: "unanswered" };
    case "cut":
      if (recorded.kind === "response" && recorded.body.length > 0) return cut(recorded);
      return { kind: "error", ...RESET, atMs: 0 };
    case "reset":
      return { kind: "error", ...RESET, atMs: 0 };
  }
}

/** The first half of the body, in the chunks that it came in, and then a reset. */
function cut(response: HttpResponse): HttpResponse {
  const half = Math.floor(response.body.length / 2);
  let left = half;
  const chunks = response.chunks?.flatMap((chunk) => {
    const size = Math.min(chunk.size, left);
    left -= size;
    return size > 0 ? [{ ...chunk, size }] : [];
  });
  return {
    ...response,
    body: response.body.subarray(0, half),
    chunks,
    frames: undefined,
    trailers: undefined,
    end: RESET,
  };
}

/** A Weyl sequence, mixed by MurmurHash3's finaliser. Each value is in [0, 1). */
function randomSequence(seed: number): () => number {
  let state = seed | 0;
  return () => {
    state = (state + 0x6a09e667) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}
