// What travels on the private socket: frames of a JSON message and some bytes, either of which may be empty.
import type { Socket } from "node:net";
import type { DoorEvent } from "../../engine/tape.ts";
import type { HttpRequest, NetworkError } from "../../interaction/types.ts";
import type { Wire } from "../node/link.ts";
import type { Destination } from "../server/types.ts";

/** Asked on a thread's one control connection. Each gets one frame back. */
export type Question =
  | { readonly kind: "policy" }
  | { readonly kind: "passes"; readonly host: string; readonly port: number }
  | { readonly kind: "tell"; readonly event: DoorEvent }
  | { readonly kind: "offer"; readonly request: Omit<HttpRequest, "body"> };

/** Sent on a diverted connection, between frames of data. `connect` comes first. */
export type Signal =
  | { readonly kind: "connect"; readonly destination: Destination }
  | { readonly kind: "fail"; readonly error: NetworkError }
  | { readonly kind: "check-identity"; readonly host: string }
  | { readonly kind: "identity"; readonly error?: NetworkError | undefined };

export interface Frame<Message> {
  readonly message: Message | undefined;
  readonly bytes: Buffer;
}

export const BAD_FRAME = "ERR_OFFTAPE_FRAME";

const HEAD = 8;
const NOTHING = Buffer.alloc(0);

export function encodeFrame(message: unknown, bytes: Buffer = NOTHING): Buffer {
  const text = JSON.stringify(message) ?? "";
  const length = Buffer.byteLength(text);
  const frame = Buffer.allocUnsafe(HEAD + length + bytes.length);
  frame.writeUInt32LE(length, 0);
  frame.writeUInt32LE(bytes.length, 4);
  frame.write(text, HEAD);
  frame.set(bytes, HEAD + length);
  return frame;
}

/** Collects chunks into frames, copying each byte at most twice. */
export class FrameReader<Message> {
  #chunks: Buffer[] = [];
  #length = 0;
  #needed = HEAD;

  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#length += chunk.length;
  }

  next(): Frame<Message> | undefined {
    if (this.#length < this.#needed) return undefined;
    const all = this.#chunks.length === 1 ? (this.#chunks[0] as Buffer) : Buffer.concat(this.#chunks);
    const textEnd = HEAD + all.readUInt32LE(0);
    const end = textEnd + all.readUInt32LE(4);
    const isWhole = all.length >= end;
    const rest = isWhole ? all.subarray(end) : all;
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#length = rest.length;
    this.#needed = isWhole ? HEAD : end;
    if (!isWhole) return undefined;
    const message = textEnd > HEAD ? JSON.parse(all.toString("utf8", HEAD, textEnd)) : undefined;
    return { message, bytes: all.subarray(textEnd, end) };
  }
}

/**
 * Gives each frame that arrives to `handle`, and the next only after it calls `more`. Then `ended`.
 * If a frame cannot be read or handled, nothing after it can be trusted: the socket is destroyed, with that error.
 */
export function readFrames<Message>(
  socket: Socket,
  handle: (frame: Frame<Message>, more: () => void) => void,
  ended: () => void,
): void {
  let reader = new FrameReader<Message>();
  let isBusy = false;
  let isPumping = false;
  let state: "open" | "ending" | "ended" = "open";
  const more = (): void => {
    isBusy = false;
    if (!isPumping) pump();
  };
  const pump = (): void => {
    isPumping = true;
    try {
      for (let frame = !isBusy && reader.next(); frame; frame = !isBusy && reader.next()) {
        isBusy = true;
        handle(frame, more);
      }
    } catch (error) {
      reader = new FrameReader();
      isBusy = false;
      socket.destroy(Object.assign(new Error("a frame cannot be read", { cause: error }), { code: BAD_FRAME }));
    } finally {
      isPumping = false;
    }
    if (isBusy) socket.pause();
    else if (state === "open") socket.resume();
    else if (state === "ending") {
      state = "ended";
      ended();
    }
  };
  const finish = (): void => {
    if (state === "open") state = "ending";
    pump();
  };
  socket.on("end", finish).on("close", finish);
  socket.on("data", (chunk: Buffer) => {
    reader.push(chunk);
    pump();
  });
}

export function framedWire(socket: Socket): Wire {
  return {
    data(chunk, more) {
      if (socket.writable) socket.write(encodeFrame(undefined, chunk), () => more());
      else more();
    },
    end: () => socket.end(),
  };
}
