import { MAX_SESSION_BYTES, sizeOf } from "../interaction/limits.ts";
import type { Interaction, Outcome } from "../interaction/types.ts";
import type { Ticket } from "./tape.ts";

/** The live calls of one run, unredacted and in memory only. */
export class Capture {
  readonly #calls = new Map<Ticket, Interaction>();
  #unlearned: Interaction[] = [];
  #bytes = 0;

  get isOverLimit(): boolean {
    return this.#bytes > MAX_SESSION_BYTES;
  }

  open(ticket: Ticket, call: Omit<Interaction, "outcome">): void {
    this.#keep(ticket, { ...call, outcome: { kind: "unanswered" } }, call.request.body.length);
  }

  settle(ticket: Ticket, outcome: Outcome): void {
    const call = this.#calls.get(ticket);
    if (call) this.#keep(ticket, { ...call, outcome }, sizeOf(outcome));
  }

  /** In the order of their requests. */
  interactions(): Interaction[] {
    return [...this.#calls.values()];
  }

  /** The traffic since the last time that this was called. */
  takeUnlearned(): Interaction[] {
    const unlearned = this.#unlearned;
    this.#unlearned = [];
    return unlearned;
  }

  #keep(ticket: Ticket, interaction: Interaction, bytes: number): void {
    this.#bytes += bytes;
    if (this.isOverLimit) return;
    this.#calls.set(ticket, interaction);
    this.#unlearned.push(interaction);
  }
}
