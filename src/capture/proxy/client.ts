import type { Socket } from "node:net";
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import type { TLSSocket } from "node:tls";
import type { Tape } from "../../engine/tape.ts";
import { codeOf } from "../../errors.ts";
import { headerValue } from "../../interaction/headers.ts";
import type { Header, HttpRequest, NetworkError } from "../../interaction/types.ts";
import type { Isolation } from "../isolate/isolation.ts";
import type { Variables } from "../node/link.ts";
import { originOf } from "../server/target.ts";
import type { Destination, Gateway } from "../server/types.ts";
import { isLauncherDownload } from "./launchers.ts";
import { commandLineOf, connection, holderOf, lineage } from "./processes.ts";
import type { Terminator } from "./termination.ts";
import type { ClientTrust, UpstreamTrust } from "./upstream-trust.ts";
import { userProxy } from "./user-proxy.ts";

/** What all the clients of one proxy door share. */
export interface ProxyRun {
  readonly tape: Tape;
  /** The `Proxy-Authorization` of a wrapped process. */
  readonly authorization: string;
  /** The user's variables, before the run replaced any. */
  readonly env: Variables;
  readonly terminator: Terminator;
  readonly upstreamTrust: UpstreamTrust;
  readonly isolation: Isolation | undefined;
}

/** What a client turns out to want of TLS, after its tunnel has opened. */
interface Wishes {
  trust?: ClientTrust;
  servername?: string | false | null;
}

/** Errors that happen before a server has said anything. */
const FAILED_TO_CONNECT = /^(?!ECONNRESET|EPIPE|ETIMEDOUT|HPE_|ERR_HTTP2)/;
const DISTRUST = "the client does not trust offtape's certificate authority, so its calls cannot be read";

/** How the door reaches servers for a client that has shown the run's credential. */
export function routeFor(run: ProxyRun, target: Destination, isTunnel: boolean, wishes: Wishes = {}): Destination {
  const { env, upstreamTrust, isolation } = run;
  const proxy = userProxy({ ...target, secure: isTunnel ? target.port !== 80 : target.secure }, env);
  // Getters, since only a real call needs these, and the wishes are not known yet.
  const tls = {
    get ca() {
      return upstreamTrust.optionsFor(wishes.trust).ca;
    },
    get secureContext() {
      return upstreamTrust.optionsFor(wishes.trust).secureContext;
    },
    get servername() {
      return wishes.servername || (isIP(target.host) ? undefined : target.host);
    },
    get rejectUnauthorized() {
      return wishes.trust?.verifies ?? true;
    },
  };
  return { ...target, tls, ...(proxy && { proxy }), ...isolation?.routeTo(target) };
}

/** One connection to the proxy door's port. */
export class ProxyClient implements Gateway {
  readonly #run: ProxyRun;
  readonly #socket: Socket;
  #secure: TLSSocket | undefined;
  /** The origin whose certificate the client was shown. */
  #shownTo: string | undefined;
  /** Some clients show the credential only with a connection's first request. */
  #isKnown = false;
  #isCurl = false;
  #hasAsked = false;
  #host: string | undefined;
  readonly #wishes: Wishes = {};
  #commandLines: string | undefined;

  constructor(run: ProxyRun, socket: Socket) {
    this.#run = run;
    this.#socket = socket;
  }

  route(target: Destination, headers: readonly Header[], isTunnel: boolean): Destination | undefined {
    this.#isKnown ||= headerValue(headers, "proxy-authorization") === this.#run.authorization;
    if (!this.#isKnown) return undefined;
    this.#host = target.host;
    this.#isCurl = isTunnel && !!headerValue(headers, "user-agent")?.startsWith("curl/");
    return routeFor(this.#run, target, isTunnel, this.#wishes);
  }

  /** Takes `trust` as this client's, if its handshake with `host` is still to come. */
  expect(host: string | null, trust: ClientTrust): void {
    if (!this.#shownTo && (host === null || host.toLowerCase() === this.#host)) this.#wishes.trust = trust;
  }

  async terminate(tunnel: Duplex, destination: Destination): Promise<Duplex> {
    this.#shownTo = originOf(destination);
    try {
      this.#secure = await this.#run.terminator.accept(tunnel, destination.host);
      this.#wishes.servername = this.#secure.servername;
      return this.#secure;
    } catch (error) {
      // A client that only leaves may have been cancelled. One that objects sends an alert.
      if (codeOf(error)?.startsWith("ERR_SSL_")) this.#reportDistrust();
      throw error;
    }
  }

  /** For when the connection or the run has ended. */
  conclude(): void {
    // curl 8 rejects a certificate without an alert. Unlike other clients, it opens no connections to spare.
    if (this.#isCurl && !this.#hasAsked) this.#reportDistrust();
  }

  #reportDistrust(): void {
    const url = this.#shownTo;
    if (url) this.#run.tape.tell({ kind: "refused", method: "CONNECT", url, reason: DISTRUST });
    this.#shownTo = undefined;
  }

  /** A socket can only be reset or closed, whatever the error was. A reset might overtake what was written. */
  fail({ code }: NetworkError): void {
    const socket = this.#secure ?? this.#socket;
    if (this.#socket.destroyed) return;
    if (FAILED_TO_CONNECT.test(code) && socket.writableLength === 0) this.#socket.resetAndDestroy();
    else socket.end(() => socket.destroy());
  }

  letsThrough(request: Pick<HttpRequest, "method" | "headers">, host: string): boolean {
    this.#hasAsked = true;
    if (!isLauncherDownload(request, () => this.#lineage())) return false;
    this.#run.tape.tell({ kind: "launcher", host });
    return true;
  }

  #lineage(): string {
    if (this.#commandLines === undefined) {
      const { remotePort = 0, localPort = 0 } = this.#socket;
      const socket = connection(this.#run.isolation?.pid ?? process.pid, remotePort, localPort);
      this.#commandLines = lineage(socket && holderOf(socket))
        .map(commandLineOf)
        .join("\n");
    }
    return this.#commandLines;
  }
}
