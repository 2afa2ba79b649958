import { createServer, IncomingMessage, type Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { codeOf } from "../../errors.ts";
import { headerValue } from "../../interaction/headers.ts";
import { answer, passes } from "./answer.ts";
import { type Call, type Connection, headersFrom, MAX_HEADER_BYTES } from "./call.ts";
import { refuse } from "./failures.ts";
import { Http1Client } from "./http1-client.ts";
import { originOf, targetOf } from "./target.ts";
import { openTunnel, turnAway } from "./tunnel.ts";

const ASKS_FOR_UPGRADE = Symbol("upgrade");

/** An offer to switch to HTTP/2, which curl and Java make on plain connections, is an ordinary request. */
class Request extends IncomingMessage {
  declare [ASKS_FOR_UPGRADE]: boolean;

  get upgrade(): boolean {
    return this[ASKS_FOR_UPGRADE] && this.headers.upgrade !== "h2c";
  }

  set upgrade(value: boolean) {
    this[ASKS_FOR_UPGRADE] = value;
  }
}

const connections = new WeakMap<Duplex, Connection>();
let server: Server | undefined;

export function serveHttp1(connection: Connection): void {
  server ??= newServer();
  connections.set(connection.socket, connection);
  server.emit("connection", connection.socket);
  connection.socket.resume();
}

/** It never listens, so it holds nothing open, and Node's limits on the time for a request are never checked. */
function newServer(): Server {
  const options = { IncomingMessage: Request, maxHeaderSize: MAX_HEADER_BYTES, requireHostHeader: false };
  return Object.assign(createServer(options), { keepAliveTimeout: 0, maxHeadersCount: 0 })
    .on("request", onRequest)
    .on("checkContinue", onRequest)
    .on("checkExpectation", onRequest)
    .on("upgrade", onUpgrade)
    .on("connect", (request: IncomingMessage, socket: Duplex, early: Buffer) => {
      if (early.length > 0) socket.unshift(early);
      openTunnel(connectionOf(socket), request.url ?? "", headersFrom(request.rawHeaders));
    })
    .on("clientError", onClientError);
}

const connectionOf = (socket: Duplex): Connection => connections.get(socket) as Connection;

function callOf(request: IncomingMessage, response: ServerResponse): Call | undefined {
  const connection = connectionOf(request.socket);
  const target = targetOf(connection, request.url ?? "/", headersFrom(request.rawHeaders));
  if (!target) return void turnAway(connection.socket);
  const { origin, path, headers, route } = target;
  const hasBody = Number(headerValue(headers, "content-length")) > 0 || headerValue(headers, "transfer-encoding");
  return {
    origin,
    path,
    headers,
    route,
    connection,
    tape: connection.arrival.tape(),
    client: new Http1Client(connection, response),
    http2: false,
    method: request.method ?? "GET",
    body: hasBody ? request : undefined,
    trailers: () => headersFrom(request.rawTrailers),
  };
}

function onRequest(request: IncomingMessage, response: ServerResponse): void {
  const call = callOf(request, response);
  if (call && !passes(call)) answer(call);
}

function onUpgrade(request: IncomingMessage, socket: Duplex, early: Buffer): void {
  if (early.length > 0) socket.unshift(early);
  // Node has let go of the socket, but a refused handshake is an ordinary response.
  const response = new ServerResponse(request);
  response.assignSocket(socket as Socket);
  const hangUp = (): void => void socket.end();
  response.on("finish", hangUp);
  socket.on("end", hangUp);

  const call = callOf(request, response);
  if (!call || passes(call)) return;
  const protocol = request.headers.upgrade;
  if (protocol?.toLowerCase() !== "websocket") {
    refuse(call.connection, call.origin, `it asks to switch to ${protocol}, and only WebSocket can be recorded`);
    return;
  }
  call.connection.exchanges.run(call, async (over) => {
    const { answerWebSocket } = await import("./websocket.ts");
    await answerWebSocket({ ...call, origin: call.origin.replace("http", "ws") }, over);
  });
}

function onClientError(error: Error, socket: Duplex): void {
  const code = codeOf(error);
  // The rest are a client's ways of leaving.
  if (!code?.startsWith("HPE_") || code === "HPE_INVALID_EOF_STATE") return void socket.destroy();
  const connection = connectionOf(socket);
  if (connection.gateway) turnAway(socket);
  else refuse(connection, originOf(connection.route), `what it sent is not HTTP (${code})`);
  socket.pause();
}
