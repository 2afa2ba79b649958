import { ClientRequest, type IncomingMessage, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { headerValue, withoutHeaders } from "../../../interaction/headers.ts";
import type { Header } from "../../../interaction/types.ts";
import { type Head, headersFrom, MAX_HEADER_BYTES } from "../call.ts";
import { networkErrorOf } from "../failures.ts";
import { inSafeOrder } from "../http1-client.ts";
import { type Listener, type Outgoing, relayBody } from "./outgoing.ts";

function headOf({ statusCode: status = 0, statusMessage, rawHeaders }: IncomingMessage): Head {
  const headers = headersFrom(rawHeaders);
  return statusMessage === STATUS_CODES[status] ? { status, headers } : { status, statusText: statusMessage, headers };
}

/** The client's headers, with what HTTP/1.1 needs and an HTTP/2 client does not send. */
function headersOf({ headers, authority, body }: Outgoing): readonly Header[] {
  const lines = [...headers];
  if (headerValue(headers, "host") !== authority) {
    lines.splice(0, lines.length, ["Host", authority], ...withoutHeaders(headers, "host"));
  }
  if (!headerValue(headers, "content-length") && !headerValue(headers, "transfer-encoding")) {
    if (!Buffer.isBuffer(body)) lines.push(["Transfer-Encoding", "chunked"]);
    else if (body.length > 0) lines.push(["Content-Length", String(body.length)]);
  }
  return inSafeOrder(lines);
}

/** Returns a function that cancels the request. The socket emits `free` when it can take another. */
export function sendHttp1(socket: Socket, outgoing: Outgoing, listener: Listener): () => void {
  const { method, path, body } = outgoing;
  // Without an agent: the program's agents, and any patches on them, have no part in this.
  const options = { method, path, setHost: false, maxHeaderSize: MAX_HEADER_BYTES, createConnection: () => socket };
  const request = Object.assign(new ClientRequest(options), { maxHeadersCount: 0, shouldKeepAlive: true });
  let response: IncomingMessage | undefined;
  let isOver = false;
  const fail = (error: Error): void => {
    // A server may answer in full and then reset an upload that it did not want.
    if (isOver || response?.complete) return;
    isOver = true;
    listener.fail(networkErrorOf(error));
  };

  request.on("error", fail).on("finish", () => listener.sent?.());
  request.on("information", (early) =>
    listener.interim({ status: early.statusCode, headers: headersFrom(early.rawHeaders) }),
  );
  request.on("upgrade", (switched, _socket, early) => {
    isOver = true;
    if (early.length > 0) socket.unshift(early);
    listener.upgrade(headOf(switched), socket);
  });
  request.on("response", (incoming) => {
    response = incoming;
    listener.head(headOf(incoming));
    relayBody(incoming, listener);
    incoming.on("error", fail).on("end", () => {
      if (isOver) return;
      isOver = true;
      listener.end(incoming.rawTrailers.length > 0 ? headersFrom(incoming.rawTrailers) : undefined);
      if (!request.writableEnded) socket.destroy();
    });
  });

  request.removeHeader("connection");
  for (const [name, value] of headersOf(outgoing)) request.appendHeader(name, value);
  const finish = (): void => {
    const trailers = outgoing.trailers();
    if (!trailers) return;
    request.addTrailers(trailers as [string, string][]);
    request.end();
  };
  if (Buffer.isBuffer(body)) {
    if (body.length > 0) request.write(body);
    finish();
  } else {
    request.write("", "latin1");
    body.on("end", finish).pipe(request, { end: false });
  }

  return () => {
    if (!isOver) request.destroy();
    isOver = true;
  };
}
