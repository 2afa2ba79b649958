import { existsSync, openSync, readSync, writeSync } from "node:fs";
import { codeOf } from "../../errors.ts";
import { builtin } from "../node/platform.ts";
import { encodeFrame, type Frame, FrameReader, type Question } from "./frames.ts";

const READ_SIZE = 64 * 1024;

/** A door whose queue of connections is full turns one away just as a dead door does. */
export const QUEUE_RETRY_MS = 20;
const QUEUE_RETRIES = 50;

interface PipeHandle {
  readonly fd: number;
  setBlocking(isBlocking: boolean): number;
}

/**
 * A thread's line to the coordinator. It blocks for each answer, as the tape's own methods do. So the coordinator knows
 * of a server before anyone can call it, and of a refusal even if the program exits in the next statement.
 */
export class Control {
  readonly #path: string;
  readonly #reader = new FrameReader<unknown>();
  #descriptor: number | undefined;
  #space: Buffer = Buffer.alloc(0);
  #isGone = false;

  constructor(path: string) {
    this.#path = path;
  }

  /** Undefined when the coordinator is gone. */
  ask<Reply>(question: Question, bytes?: Buffer): Frame<Reply> | undefined {
    if (this.#isGone) return undefined;
    const frame = encodeFrame(question, bytes);
    try {
      this.#descriptor ??= this.#open();
      for (let sent = 0; sent < frame.length; ) sent += writeSync(this.#descriptor, frame, sent);
      return this.#read(this.#descriptor) as Frame<Reply>;
    } catch {
      this.#isGone = true;
      return undefined;
    }
  }

  #open(): number {
    if (process.platform === "win32") return openSync(this.#path, "r+");
    for (let attempt = 0; attempt < QUEUE_RETRIES && existsSync(this.#path); attempt++) {
      // A local socket connects within the call. Paused, it never reads, so nothing closes its descriptor.
      const socket = builtin("node:net").connect(this.#path).pause().unref();
      socket.on("error", () => {});
      const handle: PipeHandle = Reflect.get(socket, "_handle");
      try {
        handle.setBlocking(true);
        // This fails if it is not connected, which Node would report only later.
        writeSync(handle.fd, encodeFrame(undefined));
        return handle.fd;
      } catch {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, QUEUE_RETRY_MS);
      }
    }
    throw new Error("the coordinator cannot be reached");
  }

  #read(descriptor: number): Frame<unknown> {
    for (;;) {
      const frame = this.#reader.next();
      if (frame) return frame;
      if (this.#space.length < READ_SIZE / 4) this.#space = Buffer.allocUnsafeSlow(READ_SIZE);
      try {
        const count = readSync(descriptor, this.#space);
        if (count === 0) throw new Error("the coordinator closed the connection");
        this.#reader.push(this.#space.subarray(0, count));
        this.#space = this.#space.subarray(count);
      } catch (error) {
        if (codeOf(error) !== "EINTR") throw error;
      }
    }
  }
}
