import { type Digester, digester } from "../interaction/placeholders.ts";
import type { HttpRequest, Recording } from "../interaction/types.ts";
import { segmentsOf, splitUrl } from "../interaction/url.ts";
import { type Difference, differences } from "./differences.ts";
import { expectationOf } from "./expectation.ts";
import { segmentField } from "./fields.ts";
import { type LiveRequest, liveRequest } from "./live-request.ts";
import { type Candidates, type Queue, RequestIndex } from "./request-index.ts";
import { compileRules, type MatchSettings, type Rules, withoutPatterns } from "./rules.ts";
import type { Shape } from "./shape.ts";

export interface Found {
  readonly position: number;
  readonly shape: Shape;
  readonly live: LiveRequest;
}

export type Lookup =
  | ({ readonly kind: "found" } & Found)
  /** Every recording of this request is used; `position` is the last of the `count`. */
  | ({ readonly kind: "used-up"; readonly count: number } & Found)
  | { readonly kind: "none" };

interface View {
  readonly rules: Rules;
  index?: RequestIndex;
}

/** Finds the recording of each live request, and keeps track of which are used. */
export class Matcher {
  readonly recording: Recording;
  readonly #settings: MatchSettings;
  readonly #digest: Digester;
  readonly #used: Uint8Array;
  readonly #view: View;
  /** Views that ignore more path segments, by those segments. */
  readonly #widerViews = new Map<string, View>();

  constructor(recording: Recording, settings: MatchSettings) {
    this.recording = recording;
    this.#settings = settings;
    this.#digest = digester(recording.info.salt);
    this.#used = new Uint8Array(recording.count);
    this.#view = { rules: compileRules(settings) };
  }

  get rules(): Rules {
    return this.#view.rules;
  }

  live(request: HttpRequest, rules: Rules = this.rules): LiveRequest {
    return liveRequest(request, rules, this.#digest);
  }

  /** Finds a recording without using it up. With `ownOnly`, a case that has used up its own takes no other's. */
  find(request: HttpRequest, caseId?: string, ownOnly = false): Lookup {
    const lookup = this.#findIn(this.#view, request, caseId, ownOnly);
    const wider = lookup.kind === "found" ? undefined : this.#widerView(request);
    const second = wider && this.#findIn(wider, request, caseId, ownOnly);
    return second && second.kind !== "none" ? second : lookup;
  }

  use(position: number): void {
    this.#used[position] = 1;
  }

  get usedCount(): number {
    return this.#used.reduce((sum, used) => sum + used, 0);
  }

  isUsed(position: number): boolean {
    return this.#used[position] === 1;
  }

  differences(position: number, live: LiveRequest, rules: Rules = this.rules): Difference[] {
    return differences(expectationOf(this.recording.at(position).request, rules), live);
  }

  #findIn(view: View, request: HttpRequest, caseId: string | undefined, ownOnly: boolean): Lookup {
    view.index ??= new RequestIndex(this.recording.calls(), view.rules);
    const { index, rules } = view;
    const live = this.live(request, rules);
    const all = index.candidates(live).filter(({ shape }) => view === this.#view || shape.blind.path);
    if (caseId !== undefined) {
      const own = all.flatMap(({ shape, queue }) => {
        const part = index.ofCase(queue, caseId);
        return part ? [{ shape, queue: part }] : [];
      });
      const lookup = this.#firstUnused(own, live, rules);
      if (lookup.kind === "found" || (ownOnly && lookup.kind === "used-up")) return lookup;
    }
    return this.#firstUnused(all, live, rules);
  }

  #firstUnused(candidates: readonly Candidates[], live: LiveRequest, rules: Rules): Lookup {
    const fits = (shape: Shape, position: number): boolean =>
      !shape.needsCheck || this.differences(position, live, rules).length === 0;
    for (const { shape, queue } of candidates) {
      for (let at = this.#skipUsed(queue); at < queue.positions.length; at++) {
        const position = queue.positions[at] as number;
        if (!this.isUsed(position) && fits(shape, position)) return { kind: "found", position, shape, live };
      }
    }
    for (const { shape, queue } of candidates) {
      const used = shape.needsCheck ? queue.positions.filter((position) => fits(shape, position)) : queue.positions;
      if (used.length > 0) return { kind: "used-up", position: used.at(-1) as number, count: used.length, shape, live };
    }
    return { kind: "none" };
  }

  #skipUsed(queue: Queue): number {
    while (queue.next < queue.positions.length && this.isUsed(queue.positions[queue.next] as number)) queue.next++;
    return queue.next;
  }

  /**
   * Neither a pattern nor the normaliser can be run on a digest. So against hidden paths, a live segment that the
   * patterns remove whole, or that the normaliser rewrites, is ignored.
   */
  #widerView(request: HttpRequest): View | undefined {
    const { ignore, ignorePattern, normalize } = this.#settings;
    if (ignorePattern.length === 0 && !normalize) return undefined;
    const sent = segmentsOf(splitUrl(request.url).path);
    const normal = normalize ? segmentsOf(splitUrl(normalize({ ...request }).url).path) : sent;
    const isLoose = (segment: string, at: number): boolean =>
      (normal.length === sent.length && normal[at] !== segment) ||
      (segment !== "" && withoutPatterns(segment, ignorePattern) === "");
    const segments = sent.flatMap((segment, at) => (isLoose(segment, at) ? [segmentField(at)] : []));
    if (segments.length === 0) return undefined;
    const view = this.#widerViews.get(String(segments)) ?? {
      rules: compileRules({ ...this.#settings, ignore: [...ignore, ...segments] }),
    };
    this.#widerViews.set(String(segments), view);
    return view;
  }
}
