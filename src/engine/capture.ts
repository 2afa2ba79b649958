import { MAX_SESSION_BYTES, sizeOf } from "../interaction/limits.ts";
import type { Interaction, Outcome } from "../interaction/types.ts";
import type { Redactor } from "../redact/types.ts";
import type { Ticket } from "./tape.ts";

/** The live calls of one run, unredacted and in memory only. The redactor is told of each as it comes. */
export class Capture {
  readonly #calls = new Map<Ticket, Interaction>();
  readonly #redactor: Redactor;
  #bytes = 0;

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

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

  #keep(ticket: Ticket, interaction: Interaction, bytes: number): void {
    this.#bytes += bytes;
    if (this.isOverLimit) return;
    this.#calls.set(ticket, interaction);
    this.#redactor.learn(interaction);
  }
}
