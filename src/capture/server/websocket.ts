import { createHash } from "node:crypto";
import type { Duplex, Writable } from "node:stream";
import * as ws from "ws";
import type { Replay } from "../../engine/tape.ts";
import { codeOf } from "../../errors.ts";
import { NO_BYTES } from "../../interaction/body.ts";
import { headerValue, withoutHeaders } from "../../interaction/headers.ts";
import { bodyTooLarge, MAX_BODY_BYTES } from "../../interaction/limits.ts";
import type { Frame, Header, HttpResponse, NetworkError } from "../../interaction/types.ts";
import { decide, live } from "./answer.ts";
import type { Call } from "./call.ts";
import { after, onAbort } from "./clock.ts";
import { converse, FrameLog, type Message, MISS_TEXT } from "./conversation.ts";
import { giveUp, HUNG_UP, networkErrorOf } from "./failures.ts";
import type { Envelope } from "./live/transcript.ts";
import { conclude, play } from "./replay.ts";

interface Sender {
  send(data: Buffer, options: { binary: boolean; fin: true; mask: false }): void;
  close(code: number | undefined, reason: Buffer | string, mask: false): void;
  pong(data: Buffer, mask: false): void;
}

// The framing classes of ws, which its types leave out. Its WebSocket class would answer a close by itself.
const { Receiver, Sender } = ws as unknown as {
  Receiver: new (options: { isServer: boolean; maxPayload: number }) => Writable;
  Sender: new (socket: Duplex) => Sender;
};

const CLOSE = { normal: 1000, noStatus: 1005, dropped: 1006, policy: 1008 } as const;

/** From RFC 6455. */
const HANDSHAKE_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

/** How long the server has to answer the close of a client that has gone. */
const CLOSING_MS = 250;

/** Replays or records a WebSocket handshake and the messages after it. */
export async function answerWebSocket(call: Call, over: AbortSignal): Promise<void> {
  const decision = decide(call, NO_BYTES);
  if (decision.kind === "replay") {
    const { outcome } = decision;
    const isAccepted = outcome.kind === "response" && outcome.status === 101;
    return isAccepted ? replayMessages(call, decision, outcome, over) : play(call, decision, over);
  }
  const { record } = await live();
  const log = new FrameLog();
  // Extensions change what a frame holds, so none is offered.
  const plain = { ...call, headers: withoutHeaders(call.headers, "sec-websocket-extensions") };
  const outcome = await record(plain, decision.url, NO_BYTES, over, {
    takeOver: (envelope, upstream) => recordMessages(call, envelope, upstream, log, over),
  });
  call.tape.settle(decision.ticket, outcome);
}

/** Reads the messages that `from` sends on `socket`. Others may read the same bytes. */
function listen(socket: Duplex, from: Frame["from"], hear: (message: Message) => void): Writable {
  const receiver = new Receiver({ isServer: from === "client", maxPayload: MAX_BODY_BYTES })
    .on("message", (data: Buffer, isBinary: boolean) => hear({ from, kind: isBinary ? "binary" : "text", data }))
    .on("conclude", (code: number, data: Buffer) => hear({ from, kind: "close", data, code }));
  // A copy, because the receiver unmasks in place.
  socket.on("data", (bytes: Buffer) => receiver.writable && receiver.write(Buffer.from(bytes))).resume();
  return receiver;
}

const limitOr = (error: unknown): unknown =>
  codeOf(error) === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH" ? bodyTooLarge() : error;

/** Relays the bytes as they are, pings included, and keeps the messages. */
function recordMessages(
  { client, connection: { socket } }: Call,
  envelope: Envelope,
  upstream: Duplex,
  log: FrameLog,
  over: AbortSignal,
): Promise<HttpResponse> {
  return new Promise<HttpResponse>((resolve, reject) => {
    const finish = (end?: HttpResponse["end"]): void =>
      resolve({ ...envelope, body: NO_BYTES, frames: [...log.frames], ...(end && { end }) });
    const keep = (message: Message): void => {
      try {
        // A client's answer to the server's close is its library's doing, and is not waited for in a replay.
        if (log.hasClosed("server")) return;
        // Once the client has gone, all that counts is the answer to its close.
        if (!over.aborted || (message.kind === "close" && log.hasClosed("client"))) log.add(message);
      } catch (error) {
        reject(error);
      }
    };
    client.interim(envelope);
    for (const [from, source, target] of [
      ["client", socket, upstream],
      ["server", upstream, socket],
    ] as const) {
      source.on("data", (bytes: Buffer) => target.writable && target.write(bytes));
      listen(source, from, keep).on("error", (error) => reject(limitOr(error)));
    }

    let failure: NetworkError = HUNG_UP;
    upstream.on("error", (error) => {
      failure = networkErrorOf(error);
    });
    upstream.on("close", () => {
      if (log.hasClosed("server")) {
        socket.end();
        finish();
      } else if (over.aborted) {
        client.abort();
        finish("open");
      } else {
        keep({ from: "server", kind: "close", code: CLOSE.dropped, data: NO_BYTES });
        client.fail(failure);
        finish(failure);
      }
    });
    onAbort(over, () => {
      const cancel = after(CLOSING_MS, () => upstream.destroy());
      upstream.on("close", cancel);
      if (upstream.destroyed) cancel();
      else if (!log.hasClosed("client") || log.hasClosed("server")) upstream.end();
    });
  }).finally(() => upstream.destroy());
}

function acceptance({ headers }: Call, response: HttpResponse): Header[] {
  const key = headerValue(headers, "sec-websocket-key");
  const offered = headerValue(headers, "sec-websocket-protocol")?.split(/\s*,\s*/) ?? [];
  const chosen = headerValue(response.headers, "sec-websocket-protocol");
  const fresh = new Map<string, string | undefined>([
    ["upgrade", headerValue(response.headers, "upgrade") ?? "websocket"],
    ["connection", headerValue(response.headers, "connection") ?? "Upgrade"],
    ["sec-websocket-accept", createHash("sha1").update(`${key}${HANDSHAKE_GUID}`).digest("base64")],
    // Some APIs take their key as a subprotocol, and then the stored one is redacted.
    ["sec-websocket-protocol", chosen?.includes("[redacted") ? offered[0] : chosen],
    ["sec-websocket-extensions", undefined],
  ]);
  const absent = [...fresh.keys()].filter((name) => headerValue(response.headers, name) === undefined);
  return [...response.headers, ...absent.map((name): Header => [name, ""])].flatMap(([name, stored]): Header[] => {
    const value = fresh.has(name.toLowerCase()) ? fresh.get(name.toLowerCase()) : stored;
    return value === undefined ? [] : [[name, value]];
  });
}

async function replayMessages(call: Call, replay: Replay, response: HttpResponse, over: AbortSignal): Promise<void> {
  const { client, connection } = call;
  const { socket } = connection;
  const sender = new Sender(socket);
  let hasClosed = false;
  const close = (code: number = CLOSE.normal, reason: Buffer | string = ""): void => {
    if (!hasClosed && socket.writable) sender.close(code === CLOSE.noStatus ? undefined : code, reason, false);
    hasClosed = true;
  };
  const conversation = converse(
    call.tape,
    replay,
    response,
    {
      open: () => client.interim({ status: 101, headers: acceptance(call, response) }),
      say: ({ kind, data }) =>
        socket.writable && sender.send(data, { binary: kind === "binary", fin: true, mask: false }),
      close(frame) {
        const end = frame?.code === CLOSE.dropped ? (response.end ?? HUNG_UP) : response.end;
        if (typeof end === "object") return conclude(client, { ...response, end }, over);
        return close(frame?.code, frame?.data);
      },
      miss: () => close(CLOSE.policy, MISS_TEXT),
      cutShort: ({ code, data }) => close(code, data),
    },
    over,
  );
  listen(socket, "client", async (message) => {
    await conversation.hear(message);
    if (message.kind !== "close" || (!hasClosed && typeof response.end === "object")) return;
    close(message.code, message.data);
    socket.end();
  })
    .on("ping", (data: Buffer) => socket.writable && sender.pong(data, false))
    .on("error", (error) => giveUp(call, limitOr(error)));
  await conversation.done;
  if (hasClosed) socket.end();
  else client.abort();
}
