import type { Replay, Tape } from "../../engine/tape.ts";
import { bodyTooLarge, MAX_BODY_BYTES } from "../../interaction/limits.ts";
import type { Frame, HttpResponse } from "../../interaction/types.ts";
import { aborted, stopwatch } from "./clock.ts";
import { pacerOf } from "./replay.ts";

/** A frame before it has been given its time. */
export type Message = Omit<Frame, "atMs">;

export const MISS_TEXT = "ERR_OFFTAPE_MISS: this message is not in the recording";

/** The frames of a live conversation. */
export class FrameLog {
  readonly frames: Frame[] = [];
  readonly #elapsed = stopwatch();
  readonly #closed = new Set<Frame["from"]>();
  #size = 0;

  /** Throws past the limit on a body's size. */
  add(message: Message): void {
    this.#size += message.data.length;
    if (this.#size > MAX_BODY_BYTES) throw bodyTooLarge();
    if (message.kind === "close") this.#closed.add(message.from);
    this.frames.push({ ...message, atMs: this.#elapsed() });
  }

  hasClosed(side: Frame["from"]): boolean {
    return this.#closed.has(side);
  }
}

/** How a protocol speaks the server's part. */
export interface Speaker {
  /** Called first, when the response's headers are due. */
  open(): void;
  say(frame: Frame): void;
  /** The server's part is over. `frame` is absent if the recording just runs out. */
  close(frame?: Frame): Promise<void> | void;
  /** The client said something else than was recorded. */
  miss(): void;
  /** The client closed where the recording goes on. */
  cutShort(close: Message): void;
}

export interface Conversation {
  /** Settles when the answer to `message` has been sent. */
  hear(message: Message): Promise<void>;
  /** Settles when `over` has aborted and nothing is left to send. */
  readonly done: Promise<void>;
}

/** Replays the server's frames, each after the client's message that came before it. */
export function converse(
  tape: Tape,
  replay: Replay,
  response: HttpResponse,
  speaker: Speaker,
  over: AbortSignal,
): Conversation {
  const until = pacerOf(replay, over);
  const elapsed = stopwatch();
  let isClosed = false;
  let fail: (error: unknown) => void;
  let queue: Promise<void> = Promise.resolve();
  const enqueue = (atMs: number, step: () => Promise<void> | void): void => {
    queue = queue
      .then(() => until(atMs))
      .then(step)
      .catch((error) => fail(error));
  };
  const send = (frames: readonly Frame[]): void => {
    for (const frame of frames) {
      isClosed ||= frame.kind === "close";
      enqueue(frame.atMs, () => (frame.kind === "close" ? speaker.close(frame) : speaker.say(frame)));
    }
  };
  enqueue(response.atMs, () => speaker.open());
  send(response.frames ?? []);

  return {
    hear(message) {
      // What crosses the server's close on the wire has no answer, live or now.
      if (isClosed) return queue;
      const { frames, state } = tape.hear(replay.ticket, { ...message, atMs: elapsed() });
      send(frames);
      if (isClosed || state === "open" || (state === "done" && response.end === "open")) return queue;
      isClosed = true;
      if (state === "miss") enqueue(0, () => speaker.miss());
      else if (message.kind === "close" && frames.length === 0) enqueue(0, () => speaker.cutShort(message));
      else enqueue(0, () => speaker.close());
      return queue;
    },
    done: new Promise((resolve, reject) => {
      fail = reject;
      aborted(over).then(() => resolve(queue));
    }),
  };
}
