import type { AsyncResource } from "node:async_hooks";
import type { ClientRequest, IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { codeOf } from "../../errors.ts";
import type { NetworkError } from "../../interaction/types.ts";
import { secureMark } from "../server/secure-mark.ts";
import type { Destination } from "../server/types.ts";
import { drainInto, Inlet } from "../socket/inlet.ts";
import type { ClientWire, DoorWire, Link } from "./link.ts";
import { builtin, override, setTimeout } from "./platform.ts";
import { travellingOptions } from "./tls-options.ts";

/** Clients drop what they have not yet handed on when their socket fails. A real failure leaves them time for it. */
const TIME_TO_READ_MS = 15;

const bySocket = new WeakMap<object, Diversion>();

export function diversionOf(socket: object | undefined): Diversion | undefined {
  return socket && bySocket.get(socket);
}

function errorFrom({ code, message }: NetworkError): Error {
  const syscall = /^(connect|getaddrinfo|read|write) E/.exec(message)?.[1];
  return Object.assign(new Error(message), { code }, syscall && { syscall });
}

const unrefTimer = (socket: Socket): void => (socket as Socket & { _unrefTimer(): void })._unrefTimer();

/** Whether node:http has all of the answer on a connection that it means to use again. */
function isAnswered(socket: Socket): boolean {
  const request = (socket as { _httpMessage?: ClientRequest & { res?: IncomingMessage } })._httpMessage;
  return request?.res?.complete === true && request.shouldKeepAlive && request.writableFinished;
}

/**
 * A client's connection, led to a door. The client keeps the socket object that it made, but the socket has no
 * system handle: its bytes travel on a wire, which opens at the first write.
 */
export class Diversion {
  destination: Destination;
  link: Link;
  #socket!: Socket;
  #inlet!: Inlet;
  #wire: DoorWire | undefined;
  /** Events reach the client in its own async context, never in the door's. */
  #context: AsyncResource = new (builtin("node:async_hooks").AsyncResource)("offtape");
  /** The options of the TLS that the client believes in. */
  tls: ConnectionOptions | undefined;
  #isHeld = true;
  /** What opened this connection's tunnel, if it is one: the CONNECT request, then any mark of TLS. */
  #tunnel: Buffer[] | undefined;
  #hasWritten = false;

  constructor(socket: Socket, link: Link, destination: Destination, tls?: ConnectionOptions) {
    this.link = link;
    this.destination = destination;
    this.tls = tls;
    this.#attach(socket);
  }

  /** Moves an idle connection to another tape. */
  relink(link: Link): void {
    this.#hangUp();
    this.link = link;
    this.#context = new (builtin("node:async_hooks").AsyncResource)("offtape");
  }

  /** Carries on through `socket`, which the client believes is TLS on top of the present one. */
  secure(socket: Socket, options: ConnectionOptions): void {
    const plain = this.#socket;
    const tls = travellingOptions(options);
    this.tls = options;
    if (this.#tunnel) {
      const mark = Buffer.from(secureMark(tls));
      this.#open().data(mark, () => {});
      this.#tunnel.push(mark);
    } else {
      this.destination = { ...this.destination, secure: true, tls };
    }
    this.#attach(socket);
    plain.once("close", () => socket.destroy());
    socket.once("close", () => plain.destroy());
  }

  #attach(socket: Socket): void {
    this.#socket = socket;
    this.#inlet = new Inlet(socket);
    bySocket.set(socket, this);
    const whenConnected = (action: () => void): unknown =>
      socket.connecting ? socket.once("connect", action) : action();
    drainInto(socket, (chunk, more) => whenConnected(() => this.#send(chunk, more)));
    const destroy = socket._destroy;
    override(socket, {
      bytesRead: 0,
      bytesWritten: 0,
      ref: () => this.#hold(true),
      unref: () => this.#hold(false),
      resetAndDestroy: () => socket.destroy(),
      _final: (done: () => void) =>
        whenConnected(() => {
          if (this.#wire) this.#wire.end();
          else this.#inlet.end();
          done();
        }),
      _destroy: (error: Error | null, done: () => void) => {
        if (socket === this.#socket) this.#hangUp();
        destroy.call(socket, error, done);
      },
    });
  }

  #hold(isHeld: boolean): Socket {
    this.#isHeld = isHeld;
    this.#wire?.hold(isHeld);
    return this.#socket;
  }

  #hangUp(): void {
    this.#wire?.end();
    this.#wire?.release();
    this.#wire = undefined;
  }

  #send(chunk: Buffer, more: () => void): void {
    const socket = this.#socket;
    if (socket.destroyed) return;
    const wire = this.#open();
    wire.hold(this.#isHeld);
    if (!this.#hasWritten && chunk.toString("latin1", 0, 8) === "CONNECT ") this.#tunnel = [chunk];
    this.#hasWritten = true;
    (socket as { bytesWritten: number }).bytesWritten += chunk.length;
    unrefTimer(socket);
    wire.data(chunk, () => this.#context.runInAsyncScope(more));
  }

  #open(): DoorWire {
    if (this.#wire) return this.#wire;
    // A tunnel that moved to another tape is dug again, and the client has had its answer already.
    let isAnswerStale = this.#tunnel !== undefined;
    const ifCurrent = (action: () => void): void => {
      if (this.#wire === wire) this.#context.runInAsyncScope(action);
    };
    const client: ClientWire = {
      data: (chunk, more) => {
        if (this.#wire !== wire || isAnswerStale) more();
        else this.#context.runInAsyncScope(this.#receive, this, chunk, more);
        isAnswerStale = false;
      },
      end: () => ifCurrent(() => this.#inlet.end()),
      fail: (error) => ifCurrent(() => this.#fail(errorFrom(error))),
      close: () => ifCurrent(() => this.#socket.destroy()),
      checkIdentity: (host, certificate) => this.#checkIdentity(host, certificate),
    };
    const wire = this.link.connect(this.destination, client);
    this.#wire = wire;
    wire.hold(this.#isHeld);
    for (const chunk of this.#tunnel ?? []) wire.data(chunk, () => {});
    return wire;
  }

  #receive(chunk: Buffer, more: () => void): void {
    (this.#socket as { bytesRead: number }).bytesRead += chunk.length;
    unrefTimer(this.#socket);
    this.#inlet.data(chunk, more);
    // An agent never frees a socket whose answer is left unread, as stripe leaves one before a retry. A real server
    // would soon hang up and so let the process end, but a door never does.
    if (isAnswered(this.#socket)) this.#wire?.hold(false);
  }

  #fail(error: Error): void {
    const socket = this.#socket;
    // The end of the wire follows, and must not reach the client first.
    this.#hangUp();
    drainInto(socket, (_chunk, more) => more());
    const failOnceRead = (): void => {
      if (socket.readableLength === 0 || socket.destroyed) socket.destroy(error);
      else setTimeout(failOnceRead, TIME_TO_READ_MS);
    };
    if (socket.bytesRead === 0) socket.destroy(error);
    else setTimeout(failOnceRead, TIME_TO_READ_MS);
  }

  #checkIdentity(host: string, certificate: Buffer): NetworkError | undefined {
    let error: unknown;
    try {
      const peer = new (builtin("node:crypto").X509Certificate)(certificate).toLegacyObject();
      error = this.tls?.checkServerIdentity?.(host, peer);
    } catch (thrown) {
      error = thrown;
    }
    if (!error) return undefined;
    return { code: codeOf(error) ?? "ERR_TLS_CERT_ALTNAME_INVALID", message: (error as Error).message ?? `${error}` };
  }
}
