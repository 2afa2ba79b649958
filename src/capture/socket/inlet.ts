import type { Duplex } from "node:stream";
import type { Wire } from "../node/link.ts";

/** Feeds a wire into the readable side of a stream, as fast as the stream's reader takes it. */
export class Inlet implements Wire {
  readonly #stream: Duplex;
  #more: (() => void) | undefined;

  constructor(stream: Duplex) {
    this.#stream = stream;
    stream._read = () => this.#release();
    stream.once("close", () => this.#release());
  }

  #release(): void {
    const more = this.#more;
    this.#more = undefined;
    more?.();
  }

  data(chunk: Buffer, more: () => void): void {
    if (this.#stream.destroyed || this.#stream.push(chunk) || this.#stream.destroyed) more();
    else this.#more = more;
  }

  end(): void {
    if (this.#stream.destroyed) return;
    this.#stream.push(null);
    // As a socket does, so that a stream which nobody reads still ends.
    this.#stream.read(0);
  }
}

type Piece = { readonly chunk: Buffer | string; readonly encoding: BufferEncoding };

/** Sends what is written to `stream` through `send`, corked writes as one chunk. */
export function drainInto(stream: Duplex, send: Wire["data"]): void {
  const bytesOf = ({ chunk, encoding }: Piece): Buffer =>
    typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk;
  stream._writev = (pieces: Piece[], done) => {
    // The copy matters: a writer may reuse its buffer once `done` is called.
    const bytes = Buffer.concat(pieces.map(bytesOf));
    if (bytes.length === 0) done();
    else send(bytes, done);
  };
  stream._write = (chunk, encoding, done) => stream._writev?.([{ chunk, encoding }], done);
}
