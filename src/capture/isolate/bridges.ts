import { getServers, lookup } from "node:dns/promises";
import { connect, isIP, type Socket } from "node:net";
import { hostMatches, isLoopback } from "../../interaction/url.ts";
import type { HostRule } from "../../options/options.ts";
import { listeners } from "../proxy/processes.ts";
import { answerQuery } from "./name-server.ts";
import type { Namespace } from "./namespace.ts";

/** A client that ignores the proxy reaches these ports of a host that was allowed without one. */
const WEB_PORTS = [80, 443];

/** The only ways out of a namespace. */
export class Bridges {
  readonly #namespace: Namespace;
  readonly #rules: readonly HostRule[];
  readonly #closers = new Set<() => void>();
  readonly #built = new Map<string, Promise<void>>();
  #isClosed = false;

  constructor(namespace: Namespace, rules: readonly HostRule[]) {
    this.#namespace = namespace;
    this.#rules = rules;
  }

  /** Lets direct connections, such as a database's, reach the allowed hosts. */
  async build(): Promise<void> {
    const remote = this.#rules.filter(({ host }) => !isLoopback(host));
    // An allowed port with no server outside is left free: it may be the program's own.
    const local = listeners(process.pid).filter(({ port }) =>
      this.#rules.some((rule) => isLoopback(rule.host) && (rule.port ?? port) === port),
    );
    // What cannot be bridged, such as IPv6 where there is none, stays sealed.
    await Promise.allSettled([
      ...local.flatMap(({ port }) => ["127.0.0.1", "::1"].map((host) => this.#bridge(host, port, "localhost"))),
      ...remote.filter(({ host }) => !host.startsWith("*")).map(({ host }) => this.#bridgeHost(host)),
      ...(remote.length > 0 ? getServers().map((address) => this.#serveNames(address)) : []),
    ]);
  }

  close(): void {
    this.#isClosed = true;
    for (const close of this.#closers) close();
  }

  #untilClosed(close: () => void): void {
    if (this.#isClosed) close();
    else this.#closers.add(close);
  }

  /** Gives the address at which `name` can now be reached, if it is allowed. */
  async #bridgeHost(name: string): Promise<string | undefined> {
    const rules = this.#rules.filter(({ host }) => hostMatches(host, name));
    if (rules.length === 0) return undefined;
    // Every address, since /etc/hosts answers inside too.
    const found = await lookup(name, { all: true }).catch(() => []);
    const ports = rules.flatMap(({ port }) => port ?? WEB_PORTS);
    await Promise.allSettled(found.flatMap(({ address }) => ports.map((port) => this.#bridge(address, port, address))));
    return found.find(({ address }) => isIP(address) === 4)?.address;
  }

  #bridge(host: string, port: number, outerHost: string): Promise<void> {
    const key = `${host} ${port}`;
    const built =
      this.#built.get(key) ??
      this.#namespace.open({ kind: "listen", host, port }).then((server) => {
        this.#untilClosed(() => server.close());
        server.on("connection", (inner) => this.#join(inner, connect({ host: outerHost, port })));
      });
    this.#built.set(key, built);
    return built;
  }

  #join(inner: Socket, outer: Socket): void {
    for (const [from, to] of [
      [inner, outer],
      [outer, inner],
    ] as const) {
      const close = (): void => void from.destroy();
      this.#untilClosed(close);
      from.allowHalfOpen = true;
      from.setNoDelay().pipe(to);
      from.on("error", () => to.destroy()).on("close", () => this.#closers.delete(close));
    }
  }

  /** Stands in for the system's name server, and knows only the allowed hosts. */
  async #serveNames(host: string): Promise<void> {
    const socket = await this.#namespace.open({ kind: "datagram", host, port: 53 });
    this.#untilClosed(() => socket.close());
    socket.on("error", () => {});
    socket.on("message", (query, sender) =>
      answerQuery(query, (name) => this.#bridgeHost(name))
        .then((answer) => socket.send(answer, sender.port, sender.address))
        .catch(() => {}),
    );
  }
}
