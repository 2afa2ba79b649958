import type { Duplex } from "node:stream";
import { headerValue, mediaType } from "../../../interaction/headers.ts";
import type { Header, HttpResponse, InterimResponse, NetworkError, Outcome } from "../../../interaction/types.ts";
import type { Call, Head } from "../call.ts";
import { after, stopwatch } from "../clock.ts";
import { giveUp, HUNG_UP } from "../failures.ts";
import { hasBody } from "../wire.ts";
import type { Listener, Outgoing } from "./outgoing.ts";
import { checkSize, type Envelope, type Piece, transcribe } from "./transcript.ts";
import type { Upstreams } from "./upstreams.ts";

/** How long a call goes on without its client: in all, and without a byte arriving. */
const PATIENCE = {
  unsent: { totalMs: 1000, quietMs: 1000 },
  knownLength: { totalMs: 30_000, quietMs: 2000 },
  unknownLength: { totalMs: 1000, quietMs: 1000 },
  events: { totalMs: 250, quietMs: 250 },
} as const;

/** A client that leaves after this much silence was waiting for more. One that leaves sooner had what it wanted. */
const WAITED_MS = 50;

/** What a protocol on top of HTTP adds to a recording. */
export interface Eavesdropper {
  /** The server wrote this part of a body. It may throw `ERR_OFFTAPE_LIMIT`. */
  overhear?(bytes: Buffer, head: Head): void;
  /** The server switched protocols. */
  takeOver?(envelope: Envelope, socket: Duplex): Promise<HttpResponse>;
}

/** Hands a live response to the client as it comes, and keeps it. It never waits for the client to read. */
export class Recorder implements Listener {
  readonly outcome: Promise<Outcome>;
  readonly #call: Call;
  readonly #eavesdropper: Eavesdropper;
  readonly #elapsed = stopwatch();
  readonly #interim: InterimResponse[] = [];
  readonly #pieces: Piece[] = [];
  /** Each undoes something that must not outlive the recording: the request, a timer. */
  readonly #stops: (() => void)[] = [];
  #resolve!: (outcome: Outcome | Promise<Outcome>) => void;
  #envelope: Envelope | undefined;
  #size = 0;
  #isSent = false;
  #isDone = false;
  /** When the client left, and how many pieces it had been given. */
  #left: { readonly atMs: number; readonly pieces: number } | undefined;

  constructor(call: Call, eavesdropper: Eavesdropper) {
    this.#call = call;
    this.#eavesdropper = eavesdropper;
    this.outcome = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  start(upstreams: Upstreams, outgoing: Outgoing): void {
    this.#stops.push(upstreams.send(outgoing, this));
  }

  sent(): void {
    this.#isSent = true;
    if (this.#left && !this.#envelope) this.#abandon();
  }

  interim(response: InterimResponse): void {
    // The client has had its 100 already.
    if (response.status === 100 && headerValue(this.#call.headers, "expect")) return;
    this.#interim.push(response);
    this.#call.client.interim(response);
  }

  head(head: Head, isAll?: boolean): void {
    if (this.#left) this.#abandon();
    this.#guard(() => {
      if (hasBody(this.#call.method, head.status)) checkSize(Number(headerValue(head.headers, "content-length")));
      this.#envelope = this.#envelopeOf(head);
      this.#call.client.head(head, isAll);
    });
  }

  write(bytes: Buffer): void {
    this.#guard(() => {
      this.#size += bytes.length;
      checkSize(this.#size);
      this.#pieces.push({ bytes, atMs: this.#elapsed() });
      this.#eavesdropper.overhear?.(bytes, this.#envelope as Envelope);
      this.#call.client.write(bytes);
    });
  }

  end(trailers?: readonly Header[]): void {
    const left = this.#left;
    const hadWaited = left && left.atMs - this.#lastByteMs(left.pieces) >= WAITED_MS;
    const ending = { ...(trailers && { trailers }), ...(hadWaited && { gaveUpMs: left.atMs }) };
    this.#finish(
      () => this.#response(ending, this.#pieces),
      () => this.#call.client.end(trailers),
    );
  }

  fail(error: NetworkError): void {
    if (this.#left) this.#abandon();
    this.#finish(
      () =>
        this.#envelope
          ? this.#response({ end: error }, this.#pieces)
          : { kind: "error", ...error, atMs: this.#elapsed() },
      () => this.#call.client.fail(error),
    );
  }

  upgrade(head: Head, socket: Duplex): void {
    const { takeOver } = this.#eavesdropper;
    if (takeOver && !this.#left) {
      this.#finish(() => takeOver(this.#envelopeOf(head), socket));
    } else {
      socket.destroy();
      this.fail(HUNG_UP);
    }
  }

  /** The client has gone, or the run is ending. A request still goes out, and a body that ends soon is kept whole. */
  leave(): void {
    if (this.#isDone) return;
    const left = { atMs: this.#elapsed(), pieces: this.#pieces.length };
    this.#left = left;
    if (!this.#envelope && this.#isSent) this.#abandon();
    const { totalMs, quietMs } = PATIENCE[this.#kind()];
    const check = (): void => {
      const deadline = Math.min(left.atMs + totalMs, Math.max(left.atMs, this.#lastByteMs()) + quietMs);
      if (this.#elapsed() >= deadline) this.#abandon();
      else if (!this.#isDone) this.#stops.push(after(deadline - this.#elapsed(), check));
    };
    check();
  }

  #kind(): keyof typeof PATIENCE {
    const headers = this.#envelope?.headers;
    if (!headers) return "unsent";
    if (headerValue(headers, "content-length")) return "knownLength";
    return /event-?stream|grpc|ndjson/.test(mediaType(headers)) ? "events" : "unknownLength";
  }

  #lastByteMs(pieces = this.#pieces.length): number {
    return this.#pieces[pieces - 1]?.atMs ?? this.#envelope?.atMs ?? 0;
  }

  #envelopeOf(head: Head): Envelope {
    const interim = this.#interim;
    return { kind: "response", ...head, atMs: this.#elapsed(), ...(interim.length > 0 && { interim }) };
  }

  #response(ending: Partial<Envelope>, pieces: readonly Piece[]): Promise<HttpResponse> {
    return transcribe({ ...(this.#envelope as Envelope), ...ending }, pieces, this.#call.method);
  }

  /** Keeps what the client saw, and no more. */
  #abandon(): void {
    const seen = this.#pieces.slice(0, this.#left?.pieces);
    this.#finish(
      () => (this.#envelope ? this.#response({ end: "open" }, seen) : { kind: "unanswered" }),
      () => this.#call.client.abort(),
    );
  }

  #guard(step: () => void): void {
    try {
      if (!this.#isDone) step();
    } catch (error) {
      this.#finish(() => Promise.reject(error));
    }
  }

  /** The client learns of the end only when the outcome is ready, so that what it does next comes after. */
  #finish(outcomeOf: () => Outcome | Promise<Outcome>, tellClient?: () => void): void {
    if (this.#isDone) return;
    this.#isDone = true;
    for (const stop of this.#stops) stop();
    this.#resolve(
      Promise.resolve(outcomeOf())
        .then((outcome) => {
          tellClient?.();
          return outcome;
        })
        .catch((error): Outcome => ({ kind: "error", ...giveUp(this.#call, error), atMs: this.#elapsed() })),
    );
  }
}
