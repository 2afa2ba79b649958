import { type ServerResponse, STATUS_CODES } from "node:http";
import { headerValue, withoutHeaders } from "../../interaction/headers.ts";
import type { Header, InterimResponse, NetworkError } from "../../interaction/types.ts";
import type { Client, Connection, Head } from "./call.ts";
import { breakConnection } from "./failures.ts";
import { closesConnection, hasBody } from "./wire.ts";

export function headText({ status, statusText = STATUS_CODES[status] ?? "", headers }: Head): string {
  return `HTTP/1.1 ${status} ${statusText}\r\n${headers.map(([name, value]) => `${name}: ${value}\r\n`).join("")}\r\n`;
}

/** Node garbles a `Content-Disposition` that is not ASCII if it follows `Content-Length`. */
export function inSafeOrder(headers: readonly Header[]): readonly Header[] {
  const disposition = headerValue(headers, "content-disposition");
  if (!disposition || !/[\x80-\xff]/.test(disposition)) return headers;
  const isLength = ([name]: Header): number => Number(name.toLowerCase() === "content-length");
  return headers.toSorted((one, other) => isLength(one) - isLength(other));
}

export class Http1Client implements Client {
  readonly #connection: Connection;
  readonly #response: ServerResponse;
  #hasFailed = false;

  constructor(connection: Connection, response: ServerResponse) {
    this.#connection = connection;
    this.#response = response;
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
  }

  write(bytes: Buffer): void {
    if (bytes.length > 0 && !this.#hasFailed) this.#response.write(bytes);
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
