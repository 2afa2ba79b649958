import { isIP } from "node:net";
import type { Tape } from "../../engine/tape.ts";
import { headerValue } from "../../interaction/headers.ts";
import type { Header } from "../../interaction/types.ts";
import { isLoopback, splitUrl } from "../../interaction/url.ts";
import type { Connection } from "./call.ts";
import type { Arrival, Destination } from "./types.ts";

/** How to reach a server for real. */
export interface Route extends Destination {
  readonly via?: Via;
  readonly checkIdentity?: Arrival["checkIdentity"];
}

/** A proxy on the way. */
export interface Via {
  readonly route: Route;
  /** For the proxy alone. */
  readonly headers: readonly Header[];
  /** Whether it is asked to CONNECT, or is sent the absolute URL. */
  readonly tunnel: boolean;
}

/** What a request is for. */
export interface Target {
  /** As stored. */
  readonly origin: string;
  /** With the query, as written. */
  readonly path: string;
  /** Without those that were meant for a proxy. */
  readonly headers: readonly Header[];
  readonly route: Route;
}

const AUTHORITY = /^(?:[^/]*@)?(?:\[([\da-f:.]+)\]|([^\s:/?#@[\]]+))(?::(\d{0,5}))?$/i;

const defaultPort = (secure: boolean): number => (secure ? 443 : 80);

export function parseAuthority(authority: string, secure: boolean): Destination | undefined {
  const [, ipv6, name, port] = AUTHORITY.exec(authority) ?? [];
  const host = ipv6 ?? name;
  return host ? { host: host.toLowerCase(), port: port ? Number(port) : defaultPort(secure), secure } : undefined;
}

export function parseOrigin(origin: string): Destination | undefined {
  return parseAuthority(origin.slice(origin.indexOf("//") + 2), /^(https|wss):/i.test(origin));
}

export const hostAndPort = ({ host, port }: Destination): string =>
  host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;

export function authorityOf(destination: Destination): string {
  const full = hostAndPort(destination);
  return destination.port === defaultPort(destination.secure) ? full.slice(0, full.lastIndexOf(":")) : full;
}

export const originOf = (destination: Destination): string =>
  `${destination.secure ? "https" : "http"}://${authorityOf(destination)}`;

const isForProxy = ([name]: Header): boolean => /^proxy-/i.test(name);

/** The route to a server that the client asked its proxy for. Undefined if the gateway turns the client away. */
export function routeBeyond(
  { gateway, route, arrival }: Connection,
  server: Destination,
  headers: readonly Header[],
  tunnel: boolean,
): Route | undefined {
  if (gateway) return gateway.route(server, headers, tunnel);
  const forProxy = tunnel ? headers : headers.filter(isForProxy);
  // Behind the proxy door, a client has no other way to say whom it trusts.
  const tls = arrival.gateway && route.tls;
  return { ...server, ...(tls && { tls }), via: { route, headers: forProxy, tunnel } };
}

/** `url` is the request line's. Undefined if the gateway turns the client away. */
export function targetOf(
  connection: Connection,
  url: string,
  headers: readonly Header[],
  authority = headerValue(headers, "host"),
): Target | undefined {
  const absolute = /^(http|ws)s?:\/\//i.test(url) ? splitUrl(url) : undefined;
  const server = absolute && parseOrigin(absolute.origin);
  if (absolute && server) {
    const route = routeBeyond(connection, server, headers, false);
    const path = url.slice(absolute.origin.length).replace(/^(?!\/)/, "/");
    return route && { origin: originOf(server), path, headers: headers.filter((line) => !isForProxy(line)), route };
  }
  const { route, gateway } = connection;
  if (gateway) return undefined;
  // A client that resolves names itself connects to an address, and names the server only here.
  return { origin: originOf(parseAuthority(authority ?? "", route.secure) ?? route), path: url, headers, route };
}

/** The route of a request that goes through unrecorded. */
export function passingRoute(tape: Tape, { route, origin }: Target): Route | undefined {
  if (tape.passes(route.host, route.port)) return route;
  if (tape.policy.allowHost.length === 0 || !isIP(route.host)) return undefined;
  const named = parseOrigin(origin);
  if (named?.port !== route.port || isLoopback(named.host) || !tape.passes(named.host, named.port)) return undefined;
  // Any request can claim an allowed name, so a replay goes to that name and not to the address that came with it.
  return tape.policy.live || isLoopback(route.host) ? route : { ...route, host: named.host, address: undefined };
}
