import { type EventEmitter, once } from "node:events";
import { ClientRequest, type IncomingMessage } from "node:http";
import { isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { withoutHeaders } from "../../../interaction/headers.ts";
import type { Header } from "../../../interaction/types.ts";
import { percentDecode } from "../../../interaction/url.ts";
import { dial } from "../dial.ts";
import { hostAndPort, parseOrigin, type Route, type Via } from "../target.ts";

const failure = (code: string, message: string): Error => Object.assign(new Error(message), { code });

/** The proxy that `route` goes through, be it the client's own or the environment's. */
export function viaOf({ via, proxy, secure, tls }: Route): Via | undefined {
  if (via || !proxy) return via;
  const url = new URL(proxy.includes("://") ? proxy : `http://${proxy}`);
  const route = /^https?:$/.test(url.protocol) && parseOrigin(url.origin);
  if (!route) throw failure("ERR_PROXY_INVALID_CONFIG", `offtape cannot record through a ${url.protocol} proxy`);
  const login = Buffer.from([url.username, url.password].map(percentDecode).join(":")).toString("base64");
  const headers: Header[] = url.username ? [["Proxy-Authorization", `Basic ${login}`]] : [];
  return { route: { ...route, tls: { ca: tls?.ca } }, headers, tunnel: secure };
}

/** Opens a connection to the end of `route`. The attempt is dropped if `owner` closes first. */
export async function connectTo(route: Route, protocols: readonly string[], owner: EventEmitter): Promise<Socket> {
  const { host, port, address = host, tls } = route;
  const via = viaOf(route);
  const socket = via
    ? await tunnelThrough(via, route, owner)
    : await (route.open?.() ?? ready(dial({ host: address, port, noDelay: true }), "connect", owner));
  if (!route.secure) return socket;
  const { connect } = await import("node:tls");
  const options = { servername: isIP(host) ? undefined : host, ...tls, host, socket, ALPNProtocols: [...protocols] };
  try {
    if (!tls?.checkServerIdentity) return await ready(connect(options), "secureConnect", owner);
    // The client's own check takes the place of Node's, and nothing is sent until it has passed.
    const secure = connect({ ...options, checkServerIdentity: () => undefined });
    await ready(secure, "secureConnect", owner);
    if (tls.rejectUnauthorized === false) return secure;
    if (!route.checkIdentity) throw failure("ERR_TLS_CERT_ALTNAME_INVALID", "the client's own check cannot be run");
    const refusal = await route.checkIdentity(options.servername ?? host, secure.getPeerCertificate().raw);
    if (refusal) throw failure(refusal.code, refusal.message);
    return secure;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

async function ready(socket: Socket, event: string, owner: EventEmitter): Promise<Socket> {
  // Between requests nobody else listens, and an error there only means that the socket cannot be used again.
  socket.on("error", () => {});
  await whileOwned(socket, owner, once(socket, event));
  return socket;
}

async function whileOwned<T>(socket: Socket, owner: EventEmitter, step: Promise<T>): Promise<T> {
  const drop = (): void => void socket.destroy(failure("ECONNABORTED", "the client left"));
  owner.once("close", drop);
  try {
    return await step;
  } finally {
    owner.off("close", drop);
  }
}

async function tunnelThrough(via: Via, server: Route, owner: EventEmitter): Promise<Socket> {
  const socket = await connectTo(via.route, ["http/1.1"], owner);
  const path = hostAndPort(server);
  const headers = [["Host", path], ...withoutHeaders(via.headers, "host")].flat();
  const request = new ClientRequest({ method: "CONNECT", path, headers, createConnection: () => socket });
  const answer = await whileOwned(socket, owner, once(request.end(), "connect"));
  const [{ statusCode = 0 }, , early] = answer as [IncomingMessage, Socket, Buffer];
  if (statusCode >= 300) {
    socket.destroy();
    throw failure("ERR_PROXY_TUNNEL", `the proxy answered ${statusCode} when asked for a tunnel to ${path}`);
  }
  if (early.length > 0) socket.unshift(early);
  return socket;
}

/** Joins two sockets until either closes. */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    const close = (): void => void to.end(() => to.destroy());
    if (from.destroyed) close();
    else from.on("close", close).pipe(to);
  }
}
