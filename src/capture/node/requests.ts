// A pooled socket outlives the tape that it was opened for, and may be older than any. So each request checks, as it
// is given its socket, that the socket leads where the request's own scope says.
import type { Agent, ClientRequest } from "node:http";
import type { Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { type Address, addressOf } from "../../interaction/address.ts";
import { forgetMarks, type Mark, markFromHere, runMarked, spend } from "./callers.ts";
import { destinationOf, permits } from "./connections.ts";
import { disguiseAsConnected, disguiseAsTls, dropHandle } from "./disguise.ts";
import { Diversion, diversionOf } from "./diversion.ts";
import { tellEnvironment } from "./environment.ts";
import type { Link } from "./link.ts";
import { nameOf } from "./names.ts";
import type { Method, Patches } from "./patch.ts";
import { builtin, hidden, setImmediate } from "./platform.ts";
import { currentScope, linkFor, runIn, type Scope } from "./scope.ts";

const scopes = new WeakMap<object, Scope>();
const marks = new WeakMap<object, Mark>();

export function tlsOptionsOf(socket: object): ConnectionOptions | undefined {
  return hidden<ConnectionOptions>(socket, "connect-options");
}

/** The run that a request in `scope` belongs to, when `socket` does not lead there. */
export function misledFrom(socket: Socket, scope: Scope, address: () => Address): Link | undefined {
  const diversion = diversionOf(socket);
  if (diversion) {
    if (diversion.link === scope[0]) return undefined;
    // A door forwards what its tape lets through, so a diverted socket need never become a real one.
    const link = linkFor(scope, diversion.destination.host, diversion.destination.port) ?? scope[0];
    return link === diversion.link ? undefined : link;
  }
  const permit = permits.get(socket);
  if (scope.length === 0 || (permit && (permit.scope === scope || !permit.host))) return undefined;
  // With no port it is a local socket, or a stream that only looks like a socket.
  if (!socket.connecting && !socket.remotePort) return undefined;
  const { host, port } = permit?.host ? (permit as Address) : address();
  const link = linkFor(scope, nameOf(host), port);
  if (!link) permits.set(socket, { scope, host, port });
  return link;
}

function takeOver(socket: Socket, link: Link, { host, port }: Address): void {
  const tls = tlsOptionsOf(socket);
  const { destination } = new Diversion(socket, link, destinationOf(host, port, tls), tls);
  const leaveNetwork = (): void => {
    dropHandle(socket);
    disguiseAsConnected(socket, destination);
    if (tls) disguiseAsTls(socket, false);
  };
  // A handle cannot be closed under a connection that is being made.
  if (Reflect.get(socket, "secureConnecting")) socket.once("secureConnect", () => setImmediate(leaveNetwork));
  else if (socket.connecting) socket.once("connect", () => setImmediate(leaveNetwork));
  else leaveNetwork();
}

function claim(socket: Socket, scope: Scope, address: () => Address): void {
  tellEnvironment(scope);
  const link = misledFrom(socket, scope, address);
  if (!link) return;
  const diversion = diversionOf(socket);
  runIn(scope, () => (diversion ? diversion.relink(link) : takeOver(socket, link, address())));
}

function addressOfRequest(request: ClientRequest, socket: Socket): Address {
  const named = addressOf(`${request.protocol}//${request.getHeader("host") ?? request.host}`);
  // In a tunnel the socket's port is the proxy's, and only the header has the origin's.
  return named.host === request.host ? named : { host: request.host, port: socket.remotePort ?? named.port };
}

function patchHttp(patches: Patches): void {
  const { Agent, ClientRequest } = builtin("node:http");
  type AgentMethod = Method<Agent, [ClientRequest, ...unknown[]]>;
  const marked = (request: ClientRequest, action: () => unknown): unknown => {
    const mark: Mark = {};
    spend(marks.get(request) ?? { isSpent: true });
    marks.set(request, mark);
    return runMarked(mark, action);
  };

  patches.replace<AgentMethod>(Agent.prototype, "addRequest", (addRequest) => {
    return function (...args) {
      scopes.set(args[0], currentScope());
      // Proxy agents have a `createSocket` of their own, which connects after an await.
      const isPlain = Reflect.get(this, "createSocket") === Reflect.get(Agent.prototype, "createSocket");
      return isPlain ? addRequest.apply(this, args) : marked(args[0], () => addRequest.apply(this, args));
    };
  });

  patches.replace<AgentMethod>(Agent.prototype, "createSocket", (createSocket) => {
    return function (...args) {
      const scope = scopes.get(args[0]) ?? currentScope();
      return runIn(scope, () => marked(args[0], () => createSocket.apply(this, args)));
    };
  });

  patches.replace<Method<ClientRequest, [Socket?, Error?]>>(ClientRequest.prototype, "onSocket", (onSocket) => {
    return function (socket, error) {
      const mark = marks.get(this);
      if (mark) spend(mark);
      if (socket && !error) claim(socket, scopes.get(this) ?? currentScope(), () => addressOfRequest(this, socket));
      return onSocket.call(this, socket, error);
    };
  });
}

interface UndiciMessage {
  readonly connectParams: { readonly protocol: string; readonly port: string };
  readonly request: { readonly origin: string };
  readonly socket: Socket;
}

/** Every copy of undici, the one behind `fetch` included, reports on these channels. */
const UNDICI_CHANNELS: Readonly<Record<string, (message: UndiciMessage) => void>> = {
  "undici:client:beforeConnect": ({ connectParams: { protocol, port } }) =>
    markFromHere(Number(port) || (protocol === "https:" ? 443 : 80)),
  "undici:client:connected": () => spend(),
  "undici:client:connectError": () => spend(),
  "undici:request:create": ({ request }) => scopes.set(request, currentScope()),
  "undici:client:sendHeaders": ({ request, socket }) => {
    // HTTP/2 is decided by stream, not by socket.
    if (!socket || Reflect.get(socket, "alpnProtocol") === "h2") return;
    claim(socket, scopes.get(request) ?? currentScope(), () => addressOf(request.origin));
  },
};

function watchUndici(patches: Patches): void {
  for (const [name, listener] of Object.entries(UNDICI_CHANNELS)) {
    // Node 20 lets a channel that nobody holds be collected, subscribers and all.
    const channel = builtin("node:diagnostics_channel").channel(name);
    channel.subscribe(listener as (message: unknown) => void);
    patches.onUndo(() => channel.unsubscribe(listener as (message: unknown) => void));
  }
}

export function patchRequests(patches: Patches): void {
  patches.whenLoaded(["http", "https"], () => patchHttp(patches));
  patches.whenLoaded(["net"], () => watchUndici(patches));
  patches.onUndo(forgetMarks);
}
