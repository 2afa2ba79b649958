import { once } from "node:events";
import type { Duplex } from "node:stream";
import type { SecureContext, TLSSocket } from "node:tls";
import { builtin } from "../node/platform.ts";
import type { Authority } from "./certificates.ts";

/** Answers clients' TLS handshakes in the name of whichever host they want. */
export class Terminator {
  readonly #authority: Authority;
  readonly #contexts = new Map<string, SecureContext>();

  constructor(authority: Authority) {
    this.#authority = authority;
  }

  #contextFor(host: string): SecureContext {
    // Without `ca`, Node would load all of its roots.
    const context =
      this.#contexts.get(host) ?? builtin("node:tls").createSecureContext({ ...this.#authority.issue(host), ca: [] });
    this.#contexts.set(host, context);
    return context;
  }

  /** Rejects if the handshake fails or the client leaves. */
  async accept(tunnel: Duplex, host: string): Promise<TLSSocket> {
    const socket = new (builtin("node:tls").TLSSocket)(tunnel, {
      isServer: true,
      secureContext: this.#contextFor(host),
      SNICallback: (name, use) => use(null, this.#contextFor(name)),
      ALPNProtocols: ["h2", "http/1.1"],
    });
    const left = new AbortController();
    const leave = (): void => void socket.destroy();
    socket.on("error", leave).once("end", leave);
    socket.once("close", () => left.abort());
    await once(socket, "secure", { signal: left.signal });
    return socket.off("end", leave);
  }
}
