import type { ClientHttp2Session, ClientHttp2Stream, OutgoingHttpHeaders } from "node:http2";
import type { Socket } from "node:net";
import { addressOf } from "../../interaction/address.ts";
import { diversionOf } from "./diversion.ts";
import { tellEnvironment } from "./environment.ts";
import type { Link } from "./link.ts";
import { isLoaded, type Method, type Patches } from "./patch.ts";
import { builtin, hidden, override } from "./platform.ts";
import { misledFrom, tlsOptionsOf } from "./requests.ts";
import { currentScope } from "./scope.ts";

/** A session reads a socket that has no handle through a wrapper, which keeps it as `stream`. */
type SessionSocket = Socket & { readonly stream?: Socket };

/** Lets the session's wrapper answer for the diverted socket inside it, above all to `unref`. */
function seeThroughWrapper(session: ClientHttp2Session): void {
  const wrapper = hidden<SessionSocket>(session, "socket");
  const socket = wrapper?.stream;
  if (!wrapper || !socket || !diversionOf(socket)) return;
  override(wrapper, { ref: () => socket.ref(), unref: () => socket.unref() });
  for (const name of ["remoteAddress", "remotePort", "localAddress", "localPort", "servername", "authorized"]) {
    Object.defineProperty(wrapper, name, { get: () => Reflect.get(socket, name), configurable: true });
  }
  if (!("encrypted" in socket)) return;
  override(wrapper, { encrypted: true, alpnProtocol: "h2", getPeerCertificate: () => ({}), getCipher: () => ({}) });
  override(session, { encrypted: true, alpnProtocol: "h2" });
}

const standIns = new WeakMap<ClientHttp2Session, Map<Link, ClientHttp2Session>>();

/** A session to the same origin that belongs to the current scope. It ends with `session`, or with its tape. */
function standInFor(session: ClientHttp2Session, link: Link, origin: string, socket: Socket): ClientHttp2Session {
  const known = standIns.get(session) ?? new Map<Link, ClientHttp2Session>();
  standIns.set(session, known);
  const existing = known.get(link);
  if (existing && !existing.closed && !existing.destroyed) return existing;
  const { socket: _carrier, host: _host, port: _port, ...tls } = diversionOf(socket)?.tls ?? tlsOptionsOf(socket) ?? {};
  const standIn = builtin("node:http2").connect(origin, { ...tls, ALPNProtocols: ["h2"] });
  known.set(link, standIn);
  const close = (): void => standIn.close();
  session.once("close", close);
  // Its streams get the error too.
  standIn.on("error", () => {});
  standIn.once("close", () => {
    session.off("close", close);
    if (known.get(link) === standIn) known.delete(link);
  });
  return standIn;
}

let sessionPrototype: object | undefined;

/** Node does not export the class. */
function findSessionPrototype(): object {
  const createConnection = (): Socket => new (builtin("node:stream").PassThrough)() as unknown as Socket;
  const session = builtin("node:http2").connect("http://localhost", { createConnection });
  session.on("error", () => {}).destroy();
  return Object.getPrototypeOf(session);
}

function patchRequest(patches: Patches, prototype: object): void {
  type Request = Method<ClientHttp2Session, [OutgoingHttpHeaders?, unknown?], ClientHttp2Stream>;
  patches.replace<Request>(prototype, "request", (request) => {
    return function (...args) {
      const scope = currentScope();
      const wrapper = hidden<SessionSocket>(this, "socket");
      if (!wrapper || this.closed || this.destroyed) return request.apply(this, args);
      tellEnvironment(scope);
      const socket = wrapper.stream ?? wrapper;
      const origin = `${"encrypted" in socket ? "https" : "http"}://${hidden(this, "authority")}`;
      const link = misledFrom(socket, scope, () => addressOf(origin));
      return request.apply(link ? standInFor(this, link, origin, socket) : this, args);
    };
  });
}

export function patchHttp2(patches: Patches): void {
  // Sessions may be open already. Otherwise the first one shows the class: fetch loads this module and rarely uses it.
  let isRequestPatched = isLoaded("http2");
  if (isRequestPatched) {
    sessionPrototype ??= findSessionPrototype();
    patchRequest(patches, sessionPrototype);
  }
  patches.whenLoaded(["http2"], () => {
    patches.replace<Method<unknown, unknown[], ClientHttp2Session>>(builtin("node:http2"), "connect", (connect) => {
      return (...args) => {
        const session = connect(...args);
        if (!isRequestPatched && !patches.isUndone) patchRequest(patches, Object.getPrototypeOf(session));
        isRequestPatched = true;
        seeThroughWrapper(session);
        return session;
      };
    });
  });
}
