import type { EventEmitter } from "node:events";
import { type ClientHttp2Session, connect, constants, type IncomingHttpHeaders } from "node:http2";
import type { Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import { codeOf } from "../../../errors.ts";
import type { Header } from "../../../interaction/types.ts";
import { headersFrom } from "../call.ts";
import { HUNG_UP, networkErrorOf } from "../failures.ts";
import { SESSION_OPTIONS, withHttp2Headers } from "../http2-headers.ts";
import { streamReset } from "../stream-reset.ts";
import { originOf, type Route } from "../target.ts";
import { connectTo } from "./connect.ts";
import { type Listener, type Outgoing, relayBody } from "./outgoing.ts";

const sockets = new WeakMap<ClientHttp2Session, Socket>();

/** Undefined if the server has no HTTP/2. */
export async function openSession(route: Route, owner: EventEmitter): Promise<ClientHttp2Session | undefined> {
  const socket = await connectTo(route, ["h2", "http/1.1"], owner);
  if (route.secure && (socket as TLSSocket).alpnProtocol !== "h2") return void socket.destroy();
  // Each request hears of the session's errors from its own stream.
  const session = connect(originOf(route), { ...SESSION_OPTIONS, createConnection: () => socket }).on(
    "error",
    () => {},
  );
  sockets.set(session, socket);
  if (route.secure) return session;
  // Without TLS there is no negotiation: only the server's first frame shows that it understood.
  const drop = (): void => session.destroy();
  owner.once("close", drop);
  await new Promise((resolve) => session.once("remoteSettings", resolve).once("close", resolve));
  owner.off("close", drop);
  return session.destroyed ? undefined : session;
}

/** Returns a function that cancels the request. */
export function sendHttp2(session: ClientHttp2Session, outgoing: Outgoing, listener: Listener): () => void {
  const { method, authority, path, body } = outgoing;
  const pseudo = { ":method": method, ":authority": authority, ":path": path };
  const endStream = Buffer.isBuffer(body) && body.length === 0;
  const stream = withHttp2Headers(outgoing.headers, (fields) =>
    session.request({ ...pseudo, ...fields }, { endStream, waitForTrailers: !endStream }),
  );
  let hasHead = false;
  let trailers: Header[] | undefined;
  let isOver = false;
  const once = (report: () => void): void => {
    if (isOver) return;
    isOver = true;
    report();
  };
  const status = (fields: IncomingHttpHeaders): number => Number(fields[":status"]);

  stream.on("headers", (fields: IncomingHttpHeaders, _flags: number, raw?: string[]) =>
    listener.interim({ status: status(fields), headers: headersFrom(raw ?? []) }),
  );
  stream.on("response", (fields: IncomingHttpHeaders, flags: number, raw?: string[]) => {
    hasHead = true;
    const isAll = (flags & constants.NGHTTP2_FLAG_END_STREAM) !== 0;
    listener.head({ status: status(fields), headers: headersFrom(raw ?? []) }, isAll);
    relayBody(stream, listener);
  });
  stream.on("trailers", (_fields: unknown, _flags: number, raw?: string[]) => {
    trailers = headersFrom(raw ?? []);
  });
  // Node also ends the body of a stream that was reset, or whose connection was lost.
  stream.on("end", () => {
    if (!hasHead || (stream.rstCode && !trailers)) return;
    once(() => listener.end(trailers));
    if (!stream.writableEnded) stream.close();
  });
  stream.on("error", (error) => {
    if (codeOf(error) !== streamReset(0).code) once(() => listener.fail(networkErrorOf(error)));
  });
  stream.on("close", () => {
    const isLost = sockets.get(session)?.destroyed && stream.rstCode === constants.NGHTTP2_CANCEL;
    once(() => listener.fail(isLost ? HUNG_UP : streamReset(stream.rstCode)));
  });

  stream.on("wantTrailers", () => withHttp2Headers(outgoing.trailers() ?? [], (fields) => stream.sendTrailers(fields)));
  stream.on("finish", () => listener.sent?.());
  if (!Buffer.isBuffer(body)) body.on("end", () => outgoing.trailers() && stream.end()).pipe(stream, { end: false });
  else if (!endStream) stream.end(body);

  return () => once(() => stream.close(constants.NGHTTP2_CANCEL));
}
