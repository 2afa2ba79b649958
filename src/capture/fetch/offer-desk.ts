import type { Decision, Tape } from "../../engine/tape.ts";
import { addressOf } from "../../interaction/address.ts";
import { headerValue } from "../../interaction/headers.ts";
import type { HttpRequest } from "../../interaction/types.ts";
import { splitUrl } from "../../interaction/url.ts";
import { builtin } from "../node/platform.ts";
import { wireHeaders } from "../server/wire.ts";
import type { Answer } from "./answer.ts";

/** Fetch acts on these itself: it follows them, retries, or fails. */
const SPECIAL_STATUSES = new Set([301, 302, 303, 307, 308, 401, 407, 421]);

/** What the fetch of every Node decodes. */
const PLAIN_CODING = /^(gzip|deflate|br)?$/;

function answerIn(decision: Decision, method: string): Answer | undefined {
  if (decision.kind !== "replay" || decision.paced || decision.delayMs > 0) return undefined;
  const response = decision.outcome;
  if (response.kind !== "response" || response.end || response.interim || response.gaveUpMs !== undefined)
    return undefined;
  const { status, headers, body, chunks, wireCoding } = response;
  if (status < 200 || status > 599 || SPECIAL_STATUSES.has(status)) return undefined;
  if (wireCoding || !PLAIN_CODING.test(headerValue(headers, "content-encoding") ?? "")) return undefined;
  const statusText = response.statusText ?? (status === 200 ? "OK" : (builtin("node:http").STATUS_CODES[status] ?? ""));
  return { status, statusText, headers: wireHeaders(response, method), body, sizes: chunks?.map(({ size }) => size) };
}

function isSame(offered: HttpRequest, arrived: HttpRequest): boolean {
  return (
    offered.url === arrived.url &&
    offered.method === arrived.method &&
    offered.body.equals(arrived.body) &&
    offered.headers.every(([name, value]) => headerValue(arrived.headers, name.toLowerCase()) === value)
  );
}

/**
 * The tape's side of the fetch door. Deciding uses up a recording, so a decision that only the real fetch can play is
 * kept here until that request arrives through the socket door.
 */
export class OfferDesk {
  /** For the socket door to use in place of the tape itself. */
  readonly tape: Tape;
  readonly #kept = new Map<string, { readonly request: HttpRequest; readonly decision: Decision }[]>();
  readonly #tape: Tape;

  constructor(tape: Tape) {
    this.#tape = tape;
    this.tape = {
      policy: tape.policy,
      passes: (host, port) => tape.passes(host, port),
      decide: (request) => this.#takeKept(request) ?? tape.decide(request),
      settle: (ticket, outcome) => tape.settle(ticket, outcome),
      hear: (ticket, frame) => tape.hear(ticket, frame),
      tell: (event) => tape.tell(event),
    };
  }

  offer(request: HttpRequest): Answer | undefined {
    const { host, port } = addressOf(splitUrl(request.url).origin);
    if (this.#tape.passes(host, port)) return undefined;
    const decision = this.#tape.decide(request);
    const answer = answerIn(decision, request.method);
    if (!answer) this.#kept.set(request.url, [...(this.#kept.get(request.url) ?? []), { request, decision }]);
    return answer;
  }

  #takeKept(request: HttpRequest): Decision | undefined {
    const kept = this.#kept.get(request.url) ?? [];
    const index = kept.findIndex((each) => isSame(each.request, request));
    if (index < 0) return undefined;
    if (kept.length === 1) this.#kept.delete(request.url);
    return kept.splice(index, 1)[0]?.decision;
  }
}
