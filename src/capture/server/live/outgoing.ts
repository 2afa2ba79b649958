import type { Duplex, Readable } from "node:stream";
import type { Header } from "../../../interaction/types.ts";
import type { Head, Sink } from "../call.ts";
import type { Route } from "../target.ts";

/** A request on its way to the real server. */
export interface Outgoing {
  readonly route: Route;
  readonly http2: boolean;
  readonly method: string;
  readonly authority: string;
  readonly path: string;
  readonly headers: readonly Header[];
  readonly body: Buffer | Readable;
  /** Asked when the body has ended. Undefined if the client broke it off. */
  readonly trailers: () => readonly Header[] | undefined;
}

/** Takes the real server's answer. It gets one `end`, `fail` or `upgrade`, unless the request is cancelled. */
export interface Listener extends Sink {
  /** The whole request is on its way. */
  sent?(): void;
  /** Present while no more of the body should be read. */
  backlog?(): Promise<void> | undefined;
  upgrade(head: Head, socket: Duplex): void;
}

export function relayBody(body: Readable, listener: Listener): void {
  body.on("data", (bytes: Buffer) => {
    listener.write(bytes);
    const backlog = listener.backlog?.();
    if (!backlog) return;
    body.pause();
    backlog.then(() => body.resume());
  });
}
