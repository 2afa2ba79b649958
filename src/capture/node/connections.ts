import type { LookupAddress } from "node:dns";
import type { Server, Socket, TcpNetConnectOpts } from "node:net";
import type { ConnectionOptions, SecureContext, SecureContextOptions, TLSSocket } from "node:tls";
import { addressUrl } from "../../interaction/address.ts";
import { isLoopback } from "../../interaction/url.ts";
import { OWN_CONNECTION } from "../server/own-connection.ts";
import type { Destination } from "../server/types.ts";
import { type Protocol, protocolOfCaller } from "./callers.ts";
import { disguiseAsConnected, disguiseAsTls, dropHandle, finishHandshake } from "./disguise.ts";
import { Diversion, diversionOf } from "./diversion.ts";
import { tellEnvironment } from "./environment.ts";
import type { Link } from "./link.ts";
import { nameOf, withRealNames } from "./names.ts";
import type { Method, Patches } from "./patch.ts";
import { builtin, override, setImmediate } from "./platform.ts";
import { capture, currentScope, enclosingScope, linkFor, refuse, type Scope, tellAll } from "./scope.ts";
import { rememberContext, travellingOptions } from "./tls-options.ts";

type Options = Partial<TcpNetConnectOpts> & ConnectionOptions & { [ROUTE]?: Route };

/** A real connection of HTTP, and the scope that let it through. With no address, every scope does. */
export interface Permit {
  readonly scope: Scope;
  readonly host?: string;
  readonly port: number;
}

type Route =
  { readonly kind: "real"; readonly permit?: Permit } | { readonly kind: "refused"; readonly error: Error } | DoorRoute;

interface DoorRoute {
  readonly kind: "door";
  readonly link: Link;
  readonly protocol: Protocol;
  readonly destination: Destination;
  /** The client's own options, before `tls.connect` adds to them. */
  readonly options: Options;
}

/** Carries a decision from `tls.connect` to the `connect` that it calls. */
const ROUTE = Symbol("route");

export const permits: WeakMap<object, Permit> = new WeakMap();

export function destinationOf(host: string, port: number, tls: ConnectionOptions | undefined): Destination {
  return { host, port, secure: !!tls, ...(tls && { tls: travellingOptions(tls) }) };
}

function routeOf(options: Options, isTls: boolean): Route {
  // A door's own connection is never the business of a tape that merely happens to be open.
  const isOwn = OWN_CONNECTION in options;
  const scope = isOwn ? (enclosingScope() ?? capture.base) : currentScope();
  const port = Number(options.port);
  const given = options.host || "localhost";
  if (options.path || (isOwn && scope.length === 0)) return { kind: "real", permit: { scope, port } };
  // Node has its own errors for these.
  if (scope.length === 0 || typeof given !== "string" || !(port >= 0 && port < 65536)) return { kind: "real" };
  const host = nameOf(given);
  const protocol = isOwn ? "http/1.1" : protocolOfCaller(port, options.ALPNProtocols);
  if (!protocol) {
    const link = isLoopback(host) ? undefined : scope.find((each) => !each.policy.live && !each.passes(host, port));
    if (!link) return { kind: "real" };
    const reason = "this connection is not HTTP, so it cannot be replayed";
    return { kind: "refused", error: refuse(link, addressUrl(isTls ? "tls" : "tcp", host, port), reason) };
  }
  const link = linkFor(scope, host, port);
  if (!link) return { kind: "real", permit: { scope, host, port } };
  tellEnvironment(scope);
  return {
    kind: "door",
    link,
    protocol,
    options,
    destination: destinationOf(given, port, isTls ? options : undefined),
  };
}

/** Runs the client's own `lookup`, which may be a filter that forbids some addresses. */
function lookUp(options: Options, done: (error: Error | null, address?: string) => void): void {
  const net = builtin("node:net");
  const host = options.host || "localhost";
  if (!options.lookup || net.isIP(host)) {
    done(null);
    return;
  }
  const all =
    !options.family && !options.localAddress && (options.autoSelectFamily ?? net.getDefaultAutoSelectFamily());
  const hints = options.hints ?? 0;
  options.lookup(host, { family: options.family, hints, ...(all && { all }) }, (error, found) => {
    const list: readonly LookupAddress[] = Array.isArray(found) ? found : [{ address: found, family: 4 }];
    // Only one address travels, and a host that has both kinds is likelier to be reachable by IPv4.
    done(error, (list.find(({ family }) => family === 4) ?? list[0])?.address);
  });
}

function divert(socket: Socket, { link, protocol, destination, options }: DoorRoute): void {
  dropHandle(socket);
  override(socket, { connecting: true });
  if (destination.secure) disguiseAsTls(socket, options.ALPNProtocols ? protocol : false);
  const carrier = diversionOf(options.socket);
  carrier?.secure(socket, options);
  const diversion = carrier ?? new Diversion(socket, link, destination, options);
  const connected = (error: Error | null, address?: string): void => {
    if (address) {
      diversion.destination = { ...destination, address };
      socket.emit("lookup", null, address, builtin("node:net").isIP(address), destination.host);
    }
    if (error) socket.destroy(error);
    if (socket.destroyed) return;
    disguiseAsConnected(socket, diversion.destination);
    socket.emit("connect");
    socket.emit("ready");
    if (destination.secure && !socket.destroyed) finishHandshake(socket);
  };
  lookUp(carrier ? {} : options, (error, address) => setImmediate(connected, error, address));
}

/** `connect` and `tls.connect` take options, a port and a host, or a path; and then a listener. */
function normalize(args: readonly unknown[]): [Options, (() => void) | undefined] {
  const [first, second] = args;
  const last = args.at(-1);
  const listener = typeof last === "function" ? (last as () => void) : undefined;
  if (typeof first === "object" && first !== null) return [first, listener];
  if (typeof first === "string" && !(Number(first) >= 0)) return [{ path: first }, listener];
  return [{ port: first as number, ...(typeof second === "string" && { host: second }) }, listener];
}

function patchNet(patches: Patches): void {
  const net = builtin("node:net");
  patches.replace<Method<Socket, unknown[]>>(net.Socket.prototype, "connect", (connect) => {
    return function (...args) {
      // `net.connect` passes its arguments on as one array.
      const [options, listener] = normalize(Array.isArray(args[0]) ? args[0] : args);
      const isTls = "encrypted" in this;
      const route = options[ROUTE] ?? routeOf(options, isTls);
      if (route.kind === "real") {
        if (route.permit) permits.set(this, route.permit);
        return withRealNames(() => connect.apply(this, args));
      }
      if (route.kind === "door") divert(this, route);
      else {
        override(this, { connecting: true });
        setImmediate(() => this.destroy(route.error));
      }
      // The listener that `tls.connect` gives would start a handshake.
      return listener && !isTls ? this.once("connect", listener) : this;
    };
  });

  // Every way of listening ends here, and the port is bound when it returns.
  patches.replace<Method<Server, unknown[]>>(net.Server.prototype, "_listen2", (listen) => {
    return function (...args) {
      listen.apply(this, args);
      const address = this.address();
      if (address && typeof address === "object") tellAll(currentScope(), { kind: "listening", port: address.port });
    };
  });
}

function routeOver(carrier: Diversion, options: Options): DoorRoute {
  const protocol = protocolOfCaller(carrier.destination.port, options.ALPNProtocols) ?? "http/1.1";
  return { kind: "door", link: carrier.link, protocol, options, destination: { ...carrier.destination, secure: true } };
}

let emptyContext: SecureContext | undefined;

function patchTls(patches: Patches): void {
  const tls = builtin("node:tls");
  patches.replace<Method<unknown, [SecureContextOptions?], SecureContext>>(tls, "createSecureContext", (create) => {
    return (options) => {
      const context = create(options);
      rememberContext(context, options);
      return context;
    };
  });

  patches.replace<Method<unknown, unknown[], TLSSocket>>(tls, "connect", (connect) => {
    return (...args) => {
      const [address, listener] = normalize(args);
      const options: Options = Object.assign(
        {},
        address,
        args.slice(1, 3).find((arg) => typeof arg === "object"),
      );
      const carrier = diversionOf(options.socket);
      if (options.socket && !carrier) {
        const socket = connect(...args);
        const permit = permits.get(options.socket);
        if (permit) permits.set(socket, permit);
        return socket;
      }
      // The run's proxy variables lead axios to an agent that names an address here, which Node 26 rejects.
      if (carrier && builtin("node:net").isIP(options.servername ?? "")) delete options.servername;
      const route = carrier ? routeOver(carrier, options) : routeOf(options, true);
      if (route.kind !== "door") return connect({ ...options, [ROUTE]: route }, listener);
      // No handshake will happen, and loading the root certificates takes tens of milliseconds.
      emptyContext ??= tls.createSecureContext({ ca: [] });
      return connect({ ...options, socket: undefined, secureContext: emptyContext, [ROUTE]: route }, listener);
    };
  });
}

export function patchConnections(patches: Patches): void {
  patches.whenLoaded(["net"], () => patchNet(patches));
  patches.whenLoaded(["tls"], () => patchTls(patches));
}
