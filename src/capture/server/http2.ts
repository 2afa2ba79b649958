import { constants, type IncomingHttpHeaders, performServerHandshake, type ServerHttp2Stream } from "node:http2";
import { headerValue } from "../../interaction/headers.ts";
import type { Header, InterimResponse, NetworkError } from "../../interaction/types.ts";
import { answer, passes } from "./answer.ts";
import { type Call, type Client, type Connection, type Head, headersFrom } from "./call.ts";
import { breakConnection } from "./failures.ts";
import { answerGrpc } from "./grpc.ts";
import { isGrpc } from "./grpc-messages.ts";
import { SESSION_OPTIONS, withHttp2Headers } from "./http2-headers.ts";
import { resetReason } from "./stream-reset.ts";
import { originOf, type Target, targetOf } from "./target.ts";

export function serveHttp2(connection: Connection): void {
  const { socket } = connection;
  if (socket.destroyed) return;
  // A TLS socket that no tls.Server made never clears this flag, and the session would wait for it.
  Object.assign(socket, { secureConnecting: false });
  performServerHandshake(socket, SESSION_OPTIONS)
    .on("error", () => socket.destroy())
    .on("stream", (stream: ServerHttp2Stream, fields: IncomingHttpHeaders, _flags: number, raw?: string[]) => {
      // An error here is a reset, which the exchange learns from `close`.
      stream.on("error", () => {});
      onStream(connection, stream, fields, headersFrom(raw ?? []));
    });
}

function onStream(
  connection: Connection,
  stream: ServerHttp2Stream,
  fields: IncomingHttpHeaders,
  headers: Header[],
): void {
  const { ":method": method = "GET", ":path": path = "/", ":authority": authority } = fields;
  const tape = connection.arrival.tape();
  if (method === "CONNECT") {
    const reason = "a tunnel inside HTTP/2 cannot be recorded";
    tape.tell({ kind: "refused", method, url: originOf(connection.route), reason });
    stream.close(constants.NGHTTP2_CONNECT_ERROR);
    return;
  }
  let trailers: readonly Header[] | undefined = [];
  stream.on("trailers", (_fields: unknown, _flags: number, raw?: string[]) => {
    trailers = headersFrom(raw ?? []);
  });
  // Node ends the body of a stream that was reset as if it were whole.
  stream.on("end", () => {
    if (stream.aborted && !stream.endAfterHeaders) trailers = undefined;
  });
  const call: Call = {
    // Only a gateway turns clients away, and it is never spoken to in HTTP/2.
    ...(targetOf(connection, path, headers, authority) as Target),
    connection,
    tape,
    client: new Http2Client(connection, stream),
    http2: true,
    method,
    body: stream.endAfterHeaders ? undefined : stream,
    trailers: () => trailers,
  };
  if (passes(call)) return;
  if (call.body && isGrpc(headers)) answerGrpc(call, call.body);
  else answer(call);
}

class Http2Client implements Client {
  readonly #connection: Connection;
  readonly #stream: ServerHttp2Stream;
  #written: Promise<unknown> = Promise.resolve();
  #isOver = false;
  /** The bytes of the body that are still to come, if the last of them is to end the stream. */
  #remaining: number | undefined;

  constructor(connection: Connection, stream: ServerHttp2Stream) {
    this.#connection = connection;
    this.#stream = stream;
  }

  get #isOpen(): boolean {
    return !this.#isOver && !this.#stream.closed && !this.#stream.destroyed;
  }

  interim({ status, headers }: InterimResponse): void {
    if (!this.#isOpen) return;
    withHttp2Headers(headers, (fields) => this.#stream.additionalHeaders({ ":status": status, ...fields }));
  }

  head({ status, headers }: Head, isAll = false): void {
    if (!this.#isOpen || this.#stream.headersSent) return;
    // curl 7 resets a stream whose whole body came without its end, and Node hangs up after a thousand resets.
    if (this.#connection.arrival.gateway && !isGrpc(headers) && !headerValue(headers, "trailer")) {
      this.#remaining = Number(headerValue(headers, "content-length")) || undefined;
    }
    // Waiting for trailers also keeps Node from ending the body properly just before a reset.
    const options = { endStream: isAll, waitForTrailers: !isAll && !this.#remaining, sendDate: false };
    withHttp2Headers(headers, (fields) => this.#stream.respond({ ":status": status, ...fields }, options));
  }

  write(bytes: Buffer): void {
    if (bytes.length === 0 || !this.#isOpen || this.#stream.writableEnded) return;
    this.#written = new Promise((resolve) => this.#stream.write(bytes, resolve));
    if (this.#remaining === undefined) return;
    this.#remaining -= bytes.length;
    if (this.#remaining <= 0) this.#stream.end();
  }

  end(trailers: readonly Header[] = []): void {
    if (!this.#isOpen) return;
    this.#isOver = true;
    const stream = this.#stream;
    stream.once("wantTrailers", () => withHttp2Headers(trailers, (fields) => stream.sendTrailers(fields))).end();
  }

  fail(error: NetworkError): void {
    if (!this.#isOpen) return;
    this.#isOver = true;
    const reason = resetReason(error);
    const strike = (): void =>
      reason === undefined ? breakConnection(this.#connection, error) : this.#stream.close(reason);
    // The answer to a ping shows that the client has read all that came before, on its other streams too.
    this.#written.then(() => this.#stream.session?.destroyed === false && this.#stream.session.ping(strike));
  }

  onClose(listener: () => void): void {
    if (this.#stream.destroyed) listener();
    else this.#stream.once("close", listener).once("aborted", listener);
  }

  backlog(): Promise<void> | undefined {
    return this.#stream.writableNeedDrain ? this.#written.then(() => {}) : undefined;
  }

  abort(): void {
    if (this.#isOpen) this.#stream.close(constants.NGHTTP2_CANCEL);
  }
}
