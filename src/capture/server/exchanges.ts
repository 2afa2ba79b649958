import type { Tape } from "../../engine/tape.ts";
import type { Call } from "./call.ts";
import { giveUp } from "./failures.ts";

interface Running {
  readonly tape: Tape;
  readonly over: AbortController;
  readonly done: Promise<unknown>;
}

/** The exchanges that take time: recordings, streams and conversations. */
export class Exchanges {
  readonly #running = new Set<Running>();

  /** `over` aborts when the client leaves or the tape is drained. `work` must then finish soon. */
  run(call: Call, work: (over: AbortSignal) => Promise<void>): void {
    const over = new AbortController();
    call.client.onClose(() => over.abort(null));
    const done = work(over.signal)
      .catch((error) => giveUp(call, error))
      .finally(() => this.#running.delete(running));
    const running: Running = { tape: call.tape, over, done };
    this.#running.add(running);
  }

  /** Those of one tape, or all. */
  async drain(tape?: Tape): Promise<void> {
    for (;;) {
      const left = [...this.#running].filter((running) => !tape || running.tape === tape);
      if (left.length === 0) return;
      for (const { over } of left) over.abort(null);
      await Promise.all(left.map(({ done }) => done));
    }
  }
}
