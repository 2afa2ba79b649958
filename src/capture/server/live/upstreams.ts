import { EventEmitter } from "node:events";
import type { ClientHttp2Session } from "node:http2";
import type { Socket } from "node:net";
import { headerValue } from "../../../interaction/headers.ts";
import { networkErrorOf } from "../failures.ts";
import { originOf, type Route } from "../target.ts";
import { connectTo, viaOf } from "./connect.ts";
import type { Listener, Outgoing } from "./outgoing.ts";
import { sendHttp1 } from "./send-http1.ts";

/** Shorter than servers keep an idle connection (2 s and up), so that a request does not meet one that is closing. */
const IDLE_MS = 1800;

/** Whom to connect to, and what to send: a proxy that is not asked for a tunnel gets the absolute URL. */
function nextHop(outgoing: Outgoing): [Route, Outgoing] {
  const { route, headers, authority, path } = outgoing;
  const via = viaOf(route);
  // Proxies do not pass an upgrade on, so it gets a tunnel unless the client itself chose otherwise.
  if (!via || via.tunnel || (!route.via && headerValue(headers, "upgrade"))) return [route, outgoing];
  const url = `${route.secure ? "https" : "http"}://${authority}${path}`;
  return [via.route, { ...outgoing, path: url, headers: [...headers, ...via.headers] }];
}

/**
 * The real connections behind one connection of a client. They are reused only as the client reuses its own, and no
 * request is ever sent twice, so the origin sees what it would have seen and the client gets only errors that it
 * would have got.
 */
export class Upstreams {
  readonly #idle = new Map<string, () => Socket | undefined>();
  /** Undefined for an origin that has no HTTP/2. */
  readonly #sessions = new Map<string, Promise<ClientHttp2Session | undefined>>();
  /** Emits `close` when nobody waits for a connection any more. */
  readonly #waiting = new EventEmitter().setMaxListeners(0);
  #waiters = 0;
  #isReleased = false;

  /** Returns a function that cancels the request. */
  send(outgoing: Outgoing, listener: Listener): () => void {
    let isWaiting = true;
    const stopWaiting = (): boolean => {
      if (!isWaiting) return false;
      isWaiting = false;
      if (--this.#waiters === 0) this.#waiting.emit("close");
      return true;
    };
    let cancel: () => void = stopWaiting;
    let isCancelled = false;
    this.#waiters++;
    this.#open(outgoing, listener)
      .then(({ start, skip }) => {
        if (stopWaiting()) cancel = start();
        else skip();
      })
      .catch((error) => {
        stopWaiting();
        if (!isCancelled) listener.fail(networkErrorOf(error));
      })
      .finally(() => this.#isReleased && this.release());
    return () => {
      isCancelled = true;
      cancel();
    };
  }

  /** The client's connection has closed. Requests that are under way may finish. */
  release(): void {
    this.#isReleased = true;
    if (this.#waiters > 0) return;
    for (const take of [...this.#idle.values()]) take()?.destroy();
    for (const opening of this.#sessions.values()) {
      opening.then(
        (session) => session?.close(),
        () => {},
      );
    }
  }

  async #open(outgoing: Outgoing, listener: Listener): Promise<{ start(): () => void; skip(): void }> {
    const { route } = outgoing;
    const key = originOf(route);
    if (outgoing.http2) {
      const session = await this.#session(key, route);
      const { sendHttp2 } = await import("./send-http2.ts");
      if (session) return { start: () => sendHttp2(session, outgoing, listener), skip: () => {} };
    }
    const [hop, request] = nextHop(outgoing);
    const socket = this.#idle.get(key)?.() ?? (await connectTo(hop, ["http/1.1"], this.#waiting));
    const keep = (): void => this.#keep(key, socket);
    return { start: () => sendHttp1(socket.once("free", keep), request, listener), skip: keep };
  }

  async #session(key: string, route: Route): Promise<ClientHttp2Session | undefined> {
    const known = this.#sessions.get(key);
    if (known) {
      const session = await known;
      if (!session || !(session.closed || session.destroyed)) return session;
      if (this.#sessions.get(key) === known) this.#sessions.delete(key);
      return this.#session(key, route);
    }
    const opening = import("./send-http2.ts").then(({ openSession }) => openSession(route, this.#waiting));
    this.#sessions.set(key, opening);
    const forget = (): boolean => this.#sessions.delete(key);
    // Without TLS, a server that is going down looks like one that has no HTTP/2, so it is asked again next time.
    opening.then((session) => session || route.secure || forget(), forget);
    return opening;
  }

  #keep(key: string, socket: Socket): void {
    if (this.#isReleased || this.#idle.has(key) || !socket.writable) {
      socket.destroy();
      return;
    }
    const drop = (): void => void take()?.destroy();
    const take = (): Socket | undefined => {
      this.#idle.delete(key);
      socket.off("data", drop).off("end", drop).off("close", drop).off("timeout", drop).setTimeout(0).ref();
      return socket.destroyed ? undefined : socket;
    };
    socket.on("data", drop).on("end", drop).on("close", drop).on("timeout", drop).setTimeout(IDLE_MS).unref();
    this.#idle.set(key, take);
  }
}
