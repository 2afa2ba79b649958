import type { Call } from "../interaction/types.ts";
import { type Expectation, expectationOf } from "./expectation.ts";
import type { Fields } from "./fields.ts";
import type { LiveRequest } from "./live-request.ts";
import type { Rules } from "./rules.ts";
import { byStrictness, keyOf, liveKey, type Shape, shapeId, shapeOf } from "./shape.ts";
import { hasWildcard } from "./wildcards.ts";

/** The positions of recorded requests that share a key, in order. Those before `next` are used. */
export interface Queue {
  readonly positions: number[];
  next: number;
  byCase?: Map<string | undefined, Queue>;
}

export interface Candidates {
  readonly shape: Shape;
  readonly queue: Queue;
}

interface Table {
  readonly shape: Shape;
  /** Most requests are recorded once, and a bare position takes a fraction of the memory of a queue. */
  readonly queues: Map<string, Queue | number>;
}

/** The group of recordings that are too vague to have one of their own. Every look-up tries it. */
const ANY_GROUP = "";

/** Finds the recorded requests that a live one could be, at a cost that does not grow with their number. */
export class RequestIndex {
  readonly #groups = new Map<string, Table[]>();
  readonly #cases: (string | undefined)[] = [];

  constructor(calls: Iterable<Call>, rules: Rules) {
    const tables = new Map<string, Table>();
    for (const { request, caseId } of calls) {
      const position = this.#cases.push(caseId) - 1;
      const expected = expectationOf(request, rules);
      const { queues, shape } = this.#tableFor(expected, tables);
      const key = keyOf(expected.fields, shape.holes) as string;
      const queue = queues.get(key);
      if (typeof queue === "object") queue.positions.push(position);
      else queues.set(key, queue === undefined ? position : { positions: [queue, position], next: 0 });
    }
    for (const group of this.#groups.values()) group.sort((a, b) => byStrictness(a.shape, b.shape));
  }

  /** The strictest first. */
  candidates(live: LiveRequest): Candidates[] {
    const found: Candidates[] = [];
    for (const group of [groupOf(live.fields), ANY_GROUP]) {
      for (const { shape, queues } of this.#groups.get(group) ?? []) {
        const queue = queues.get(liveKey(live, shape) ?? "");
        if (queue === undefined) continue;
        found.push({ shape, queue: typeof queue === "number" ? { positions: [queue], next: 0 } : queue });
      }
    }
    return found;
  }

  /** The part of `queue` that this case recorded. */
  ofCase(queue: Queue, caseId: string): Queue | undefined {
    if (queue.positions.length === 1) return this.#cases[queue.positions[0] as number] === caseId ? queue : undefined;
    if (!queue.byCase) {
      queue.byCase = new Map();
      for (const position of queue.positions) {
        const own = queue.byCase.get(this.#cases[position]) ?? { positions: [], next: 0 };
        queue.byCase.set(this.#cases[position], own);
        own.positions.push(position);
      }
    }
    return queue.byCase.get(caseId);
  }

  #tableFor(expected: Expectation, tables: Map<string, Table>): Table {
    const shape = shapeOf(expected);
    const exact = groupOf(expected.fields);
    const group = shape.blind.body || shape.blind.knownHeaders || hasWildcard(exact) ? ANY_GROUP : exact;
    const id = `${group} ${shapeId(shape)}`;
    let table = tables.get(id);
    if (!table) {
      table = { shape, queues: new Map() };
      tables.set(id, table);
      this.#groups.set(group, [...(this.#groups.get(group) ?? []), table]);
    }
    return table;
  }
}

/** What two requests must share to match, whatever their wildcards: a cheap way to try only a few shapes. */
function groupOf(fields: Fields): string {
  let segments = 0;
  for (const name of fields.keys()) if (name.startsWith("path.")) segments++;
  return `${fields.get("method")}${fields.get("origin")} ${fields.size - segments}`;
}
