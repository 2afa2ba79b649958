import type { HttpRequest, HttpResponse, Outcome } from "../interaction/types.ts";
import { expectationOf } from "../match/expectation.ts";
import { TEXT } from "../match/fields.ts";
import type { Lookup } from "../match/matcher.ts";
import { nearestFinder } from "../match/nearest.ts";
import { keyOf } from "../match/shape.ts";
import { isWholeWildcard } from "../match/wildcards.ts";
import type { WrongMessage } from "./conversation.ts";
import { describeMiss } from "./describe-miss.ts";
import { type Explainer, explain, type MissFacts } from "./explain.ts";
import type { Miss } from "./summary.ts";
import { jsonResponse } from "./synthetic.ts";

type Facts = Omit<MissFacts, "request" | "caseId" | "count" | "followsToken">;

/** A run that misses on every call of a long loop would otherwise spend its time explaining. */
const MOST_COMPARED = 100;
const TOKEN_SEARCH_BYTES = 8192;

/** The misses of one run. Repeats of one miss are one entry. */
export class Misses {
  readonly #entries = new Map<string, MissFacts>();
  readonly #explainer: Explainer;
  readonly #nearest: ReturnType<typeof nearestFinder>;
  readonly #mayHaveExpired: boolean;
  #followsToken = false;

  constructor(explainer: Explainer, clock: "real" | "recorded") {
    this.#explainer = explainer;
    this.#nearest = nearestFinder(explainer.matcher);
    this.#mayHaveExpired = clock === "real";
  }

  /** Counts a request that has no recording left, and gives the response that tells its client so. */
  ofRequest(request: HttpRequest, lookup: Lookup, caseId?: string): HttpResponse {
    const live = this.#explainer.matcher.live(request);
    const facts = this.#count(request, keyOf(new Map(live.fields)) as string, caseId, (): Facts => {
      if (lookup.kind === "used-up") {
        const reason = `used up after ${lookup.count}: the program made this request more often than when it was recorded`;
        return { cause: "used-up", reason, position: lookup.position, differences: [] };
      }
      const nearest = this.#entries.size < MOST_COMPARED ? this.#nearest(live, caseId) : undefined;
      return { cause: "no-such-request", reason: "no such request in the recording", differences: [], ...nearest };
    });
    if (facts.position !== undefined) this.#learnStandIns(facts.position, live.fields);
    const miss = explain(facts, this.#explainer);
    const message = `offtape: ${describeMiss(miss).join("\n")}`;
    const code = "ERR_OFFTAPE_MISS";
    // SDKs look for the message in one of these two places.
    return jsonResponse(424, { code, message, error: { code, type: code, message } }, [["x-should-retry", "false"]]);
  }

  /** Counts a message of a conversation that is not the recorded one. */
  ofMessage({ request, reason, differences }: WrongMessage, position: number, caseId?: string): void {
    this.#count(request, `${position} ${reason}`, caseId, () => ({
      cause: "no-such-request",
      reason,
      position,
      differences,
    }));
  }

  ofRefusal(method: string, url: string, reason: string, caseId?: string): void {
    const request = { method, url, headers: [], body: Buffer.alloc(0) };
    this.#count(request, `${method} ${url}`, caseId, () => ({ cause: "refused", reason, differences: [] }));
  }

  /** Notes a replayed answer, in case it holds a token whose age explains a later miss. */
  replayed(request: HttpRequest, outcome: Outcome): void {
    if (!this.#mayHaveExpired || this.#followsToken || request.method === "GET" || outcome.kind !== "response") return;
    this.#followsToken = /expir|eyJ[\w-]{8,512}\.eyJ/i.test(outcome.body.toString("latin1", 0, TOKEN_SEARCH_BYTES));
  }

  forget(isForgiven: (request: HttpRequest) => boolean): void {
    for (const [id, { request }] of this.#entries) if (isForgiven(request)) this.#entries.delete(id);
  }

  list(): Miss[] {
    return [...this.#entries.values()].map((facts) => explain(facts, this.#explainer));
  }

  #count(request: HttpRequest, key: string, caseId: string | undefined, gather: () => Facts): MissFacts {
    const id = `${caseId} ${key}`;
    const facts = this.#entries.get(id) ?? { ...gather(), request, caseId, count: 0, followsToken: this.#followsToken };
    this.#entries.set(id, facts);
    this.#explainer.redactor.learn({ request });
    facts.count++;
    return facts;
  }

  /** Whatever stands where the nearest recording had a secret is taken for one. */
  #learnStandIns(position: number, live: ReadonlyMap<string, string>): void {
    const { matcher, redactor } = this.#explainer;
    for (const [field, recorded] of expectationOf(matcher.recording.at(position).request, matcher.rules).fields) {
      const value = live.get(field);
      if (value?.[0] === TEXT && isWholeWildcard(recorded)) redactor.learnValue(value.slice(1));
    }
  }
}
