import type { Duplex } from "node:stream";
import type { Header } from "../../interaction/types.ts";
import { live } from "./answer.ts";
import type { Connection } from "./call.ts";
import { networkErrorOf, refuse } from "./failures.ts";
import { headText } from "./http1-client.ts";
import { peek } from "./peek.ts";
import { readSecureMark, SECURE_MARK } from "./secure-mark.ts";
import { originOf, parseAuthority, type Route, routeBeyond } from "./target.ts";

const TLS_HANDSHAKE = 0x16;
const ESTABLISHED = headText({ status: 200, statusText: "Connection established", headers: [] });

function hangUpWith(socket: Duplex, status: number, ...headers: Header[]): void {
  socket.end(headText({ status, headers: [...headers, ["Content-Length", "0"], ["Connection", "close"]] })).resume();
}

export function turnAway(socket: Duplex): void {
  hangUpWith(socket, 407, ["Proxy-Authenticate", 'Basic realm="offtape"']);
}

/** Answers CONNECT. Nothing is dialled for a host on tape: the requests inside the tunnel are decided one by one. */
export function openTunnel(connection: Connection, authority: string, headers: readonly Header[]): void {
  const { socket, gateway, arrival } = connection;
  const server = parseAuthority(authority, false);
  const route = server && routeBeyond(connection, server, headers, true);
  if (!server) hangUpWith(socket, 400);
  else if (!route) turnAway(socket);
  else if (gateway && !gateway.isForNode && arrival.tape().passes(route.host, route.port)) {
    // Without waiting for the client's first bytes, since in some protocols the server speaks first.
    join(socket, route, () => socket.write(ESTABLISHED)).catch(() => hangUpWith(socket, 502));
  } else {
    socket.write(ESTABLISHED);
    peek(
      socket,
      (bytes) => bytes[0] !== SECURE_MARK || bytes.includes("\n"),
      (bytes) => enter(connection, route, bytes).catch((error) => arrival.fail(networkErrorOf(error))),
    );
  }
}

async function join(socket: Duplex, route: Route, onOpen?: () => void): Promise<void> {
  const { connectTo, splice } = await live();
  const upstream = await connectTo({ ...route, secure: false }, [], socket);
  onOpen?.();
  splice(socket, upstream);
}

async function enter(connection: Connection, route: Route, first: Buffer): Promise<void> {
  const { socket, arrival } = connection;
  const markEnd = first[0] === SECURE_MARK ? first.indexOf("\n") + 1 : 0;
  if (markEnd < first.length) socket.unshift(first.subarray(markEnd));
  const secure = { ...route, secure: true };

  if (markEnd > 0) connection.enter(socket, { ...secure, tls: readSecureMark(first.subarray(0, markEnd)) });
  else if (arrival.tape().passes(route.host, route.port)) await join(socket, route);
  else if (first[0] !== TLS_HANDSHAKE) connection.enter(socket, { ...route, secure: false });
  else if (arrival.gateway) connection.enter(await arrival.gateway.terminate(socket, secure), secure);
  else refuse(connection, originOf(secure), "it is encrypted inside a proxy's tunnel, where it cannot be read");
}
