import { type ServerResponse, STATUS_CODES } from "node:http";
import { headerValue, withoutHeaders } from "../../interaction/headers.ts";
import type { Header, InterimResponse, NetworkError } from "../../interaction/types.ts";
import type { Client, Connection, Head } from "./call.ts";
import { after } from "./clock.ts";
import { breakConnection } from "./failures.ts";
import { closesConnection, hasBody } from "./wire.ts";

const IDLE_MS = 1000;

export function headText({ status, statusText = STATUS_CODES[status] ?? "", headers }: Head): string {
  return `HTTP/1.1 ${status} ${statusText}\r\n${headers.map(([name, value]) => `${name}: ${value}\r\n`).join("")}\r\n`;
}

/** Node garbles a `Content-Disposition` that is not ASCII if it follows `Content-Length`. */
export function inSafeOrder(headers: readonly Header[]): readonly Header[] {
  const at = headers.findIndex(([name, value]) => /^content-disposition$/i.test(name) && /[\x80-\xff]/.test(value));
  if (at < 0 || !headerValue(headers.slice(0, at), "content-length")) return headers;
  return [headers[at] as Header, ...headers.toSpliced(at, 1)];
}

export class Http1Client implements Client {
  readonly #connection: Connection;
  readonly #response: ServerResponse;
  #hasFailed = false;

  constructor(connection: Connection, response: ServerResponse) {
    this.#connection = connection;
    this.#response = response;
    connection.keepOpen?.();
  }

  interim(response: InterimResponse): void {
    if (this.#response.socket?.writable) this.#response.socket.write(headText(response), "latin1");
  }

  head({ status, statusText = STATUS_CODES[status] ?? "", headers }: Head): void {
    const response = this.#response;
    const { method = "", httpVersionMinor } = response.req;
    const mayChunk = httpVersionMinor > 0 && hasBody(method, status);
    let lines = inSafeOrder(httpVersionMinor > 0 ? headers : withoutHeaders(headers, "transfer-encoding"));
    response.sendDate = false;
    // Removing a header is how to tell Node not to add its own.
    response.removeHeader("connection");
    const closes = closesConnection(lines);
    if (closes) response.removeHeader("transfer-encoding");
    if (headerValue(lines, "trailer") && !(mayChunk && headerValue(lines, "transfer-encoding"))) {
      // Node throws if trailers are announced and cannot be sent.
      lines = withoutHeaders(lines, "trailer");
    }
    response.writeHead(status, statusText, lines as [string, string][]);
    // `flushHeaders` would send the text as UTF-8, and apart from a body that follows in this tick.
    response.write("", "latin1");
    if ((status === 304 || status === 204) && Number(headerValue(lines, "content-length")) > 0) this.#closeWhenIdle();
  }

  /** Some versions of fetch wait for the body that such a length promises, and cannot exit until the server closes. */
  #closeWhenIdle(): void {
    const { socket } = this.#connection;
    const cancel = after(IDLE_MS, () => socket.end());
    socket.once("close", cancel);
    this.#connection.keepOpen = () => {
      cancel();
      socket.off("close", cancel);
    };
  }

  write(bytes: Buffer): void {
    const response = this.#response;
    if (bytes.length === 0 || this.#hasFailed) return;
    response.write(bytes);
    // Node 26 would join the writes of one tick into one chunk.
    if (response.chunkedEncoding && response.writableCorked) response.uncork();
  }

  end(trailers?: readonly Header[]): void {
    if (this.#hasFailed) return;
    if (trailers) this.#response.addTrailers(trailers as [string, string][]);
    this.#response.end();
  }

  fail(error: NetworkError): void {
    const { socket } = this.#connection;
    if (this.#hasFailed || !socket.writable) return;
    this.#hasFailed = true;
    const breakAfterWrites = (): void => void socket.write("", () => breakConnection(this.#connection, error));
    // A pipelined request waits for the answers before its own.
    if (this.#response.socket || this.#response.writableEnded) breakAfterWrites();
    else this.#response.once("socket", breakAfterWrites);
  }

  onClose(listener: () => void): void {
    const { socket } = this.#connection;
    if (socket.destroyed) listener();
    else if (this.#response.socket) this.#response.once("close", listener);
    // Node tells a pipelined response nothing until it has the socket.
    else socket.setMaxListeners(0).once("close", listener);
  }

  backlog(): Promise<void> | undefined {
    const response = this.#response;
    return response.writableNeedDrain ? new Promise((resolve) => response.once("drain", resolve)) : undefined;
  }

  abort(): void {
    if (!this.#hasFailed) this.#connection.socket.destroy();
  }
}
