import { PassThrough, type Readable } from "node:stream";
import type { Forward, Replay, Reply } from "../../engine/tape.ts";
import { NO_BYTES } from "../../interaction/body.ts";
import { headerValue } from "../../interaction/headers.ts";
import { bodyTooLarge, MAX_BODY_BYTES } from "../../interaction/limits.ts";
import type { Header, HttpResponse, Outcome } from "../../interaction/types.ts";
import { decide, live } from "./answer.ts";
import type { Call, Client } from "./call.ts";
import { aborted, after, onAbort } from "./clock.ts";
import { converse, FrameLog, type Message, MISS_TEXT } from "./conversation.ts";
import { giveUp } from "./failures.ts";
import { isGrpc, MessageSplitter, messageOfPayload, payloadOf, plainMessage } from "./grpc-messages.ts";
import { conclude, play } from "./replay.ts";

/** How long a client may keep silent before the call is taken to be one in which the server speaks first. */
const FIRST_MESSAGE_MS = 1000;

const FAILED_PRECONDITION = "9";

/** Clients limit trailers to 8 KiB, and percent-encoding can triple a text. */
const MISS_BYTES = 2000;

/** A message with its prefix, or null for the client's half-close. */
type Said = Buffer | null;

/** What the client says, held until there is someone to hear it. */
class Inbox {
  readonly #held: Said[] = [];
  #hear: ((said: Said) => void) | undefined;
  #wake = (): void => {};

  constructor(call: Call, body: Readable) {
    const splitter = new MessageSplitter();
    let size = 0;
    const take = (messages: () => readonly Said[]): void => {
      try {
        for (const said of messages()) this.#hear ? this.#hear(said) : this.#held.push(said);
        if (this.#held.length > 0) this.#wake();
      } catch (error) {
        body.removeAllListeners("data");
        giveUp(call, error);
      }
    };
    body.on("data", (bytes: Buffer) =>
      take(() => {
        size += bytes.length;
        if (size > MAX_BODY_BYTES) throw bodyTooLarge();
        return splitter.push(bytes);
      }),
    );
    body.on("end", () => {
      const rest = splitter.rest();
      if (call.trailers()) take(() => (rest.length > 0 ? [rest, null] : [null]));
    });
  }

  /** The first message. Empty if the client has none to send yet, and undefined if it left without a word. */
  async first(over: AbortSignal): Promise<Buffer | undefined> {
    await new Promise<void>((resolve) => {
      const cancel = after(FIRST_MESSAGE_MS, resolve);
      this.#wake = (): void => resolve(cancel());
      onAbort(over, this.#wake);
    });
    if (this.#held[0]) return this.#held.shift() as Buffer;
    return over.aborted ? undefined : NO_BYTES;
  }

  listen(hear: (said: Said) => void): void {
    this.#hear = hear;
    for (const said of this.#held.splice(0)) hear(said);
  }
}

function messageFrom(from: Message["from"], said: Said, headers: readonly Header[]): Message {
  return said
    ? { from, kind: "binary", data: payloadOf(plainMessage(said, headers)) }
    : { from, kind: "close", data: NO_BYTES };
}

/**
 * Replays or records a gRPC call. Nothing in its headers says whether the client will stream, so the first message
 * stands as the request, and a call that turns out to have more is a conversation.
 */
export function answerGrpc(call: Call, body: Readable): void {
  const inbox = new Inbox(call, body);
  call.connection.exchanges.run(call, async (over) => {
    const first = await inbox.first(over);
    if (!first) return call.client.abort();
    const decision = decide(call, plainMessage(first, call.headers));
    if (decision.kind === "replay") return replayCall(call, decision, inbox, over);
    call.tape.settle(decision.ticket, await recordCall(call, decision, first, inbox, over));
  });
}

async function recordCall(
  call: Call,
  { url }: Forward,
  first: Buffer,
  inbox: Inbox,
  over: AbortSignal,
): Promise<Outcome> {
  const { record } = await live();
  const log = new FrameLog();
  const request = new PassThrough();
  request.write(first);
  inbox.listen((said) => {
    log.add(messageFrom("client", said, call.headers));
    if (said) request.write(said);
    else request.end();
  });
  const splitter = new MessageSplitter();
  const outcome = await record(call, url, request, over, {
    overhear(bytes, { headers }) {
      if (!isGrpc(headers) || over.aborted) return;
      for (const message of splitter.push(bytes)) log.add(messageFrom("server", message, headers));
    },
  });
  const later = log.frames.filter(({ from, kind }) => from === "client" && kind !== "close");
  const saidMore = later.length > 0;
  if (outcome.kind !== "response" || !isGrpc(outcome.headers))
    return saidMore ? { ...outcome, frames: later } : outcome;

  const { chunks: _, gaveUpMs, ...response } = outcome;
  // A replay without frames waits for the half-close before it ends, which is right only if the server did.
  if (!saidMore && (log.hasClosed("client") || outcome.end)) return outcome;
  if (over.aborted && gaveUpMs !== undefined) return { ...response, body: NO_BYTES, frames: log.frames, end: "open" };
  if (outcome.end !== "open") log.add(messageFrom("server", null, []));
  return { ...response, body: NO_BYTES, frames: [...log.frames] };
}

/** A gRPC client shows its caller a status and a message, and nothing of an HTTP error's body. */
function endWithMiss(client: Client, text: string): void {
  client.head({ status: 200, headers: [["content-type", "application/grpc"]] });
  client.end([
    ["grpc-status", FAILED_PRECONDITION],
    ["grpc-message", encodeURIComponent(text)],
  ]);
}

async function replayCall(call: Call, replay: Replay, inbox: Inbox, over: AbortSignal): Promise<void> {
  const { tape, client, headers } = call;
  const { outcome } = replay;
  if (outcome.kind !== "response" || !isGrpc(outcome.headers)) {
    const isMiss = outcome.kind === "response" && outcome.status === 424;
    return isMiss
      ? endWithMiss(client, outcome.body.toString("utf8", 0, MISS_BYTES))
      : replayFailure(call, replay, inbox, over);
  }
  if (outcome.frames) return replayConversation(call, replay, outcome, inbox, over);

  // The status is held back until the client has finished, or a second message could slip by unseen.
  const finished = new Promise<void>((resolve) => {
    inbox.listen((said) => {
      if (said && tape.hear(replay.ticket, { ...messageFrom("client", said, headers), atMs: 0 }).state === "miss") {
        endWithMiss(client, MISS_TEXT);
      }
      resolve();
    });
  });
  await play(call, replay, over, outcome.end ? undefined : Promise.race([finished, aborted(over)]));
}

/** A call that got no gRPC answer fails as it did, once the client has said what it had said by then. */
async function replayFailure(call: Call, replay: Replay, inbox: Inbox, over: AbortSignal): Promise<void> {
  const { frames, kind } = replay.outcome;
  const state = await new Promise<Reply["state"]>((resolve) => {
    let isSettled = false;
    const settle = (last: Reply["state"]): void => {
      isSettled = true;
      resolve(last);
    };
    if (!frames) return settle("done");
    inbox.listen((said) => {
      if (isSettled) return;
      const reply = call.tape.hear(replay.ticket, { ...messageFrom("client", said, call.headers), atMs: 0 });
      // Silence lasts, and so a message too many can come at any time.
      if (reply.state === "miss" || (reply.state === "done" && kind !== "unanswered")) settle(reply.state);
    });
    onAbort(over, () => settle("done"));
  });
  return state === "miss" ? endWithMiss(call.client, MISS_TEXT) : play(call, replay, over);
}

async function replayConversation(
  { tape, client, method, origin, path, headers }: Call,
  replay: Replay,
  response: HttpResponse,
  inbox: Inbox,
  over: AbortSignal,
): Promise<void> {
  // Headers that hold the status are the whole answer, and so come last.
  const isAll = headerValue(response.headers, "grpc-status") !== undefined;
  const conversation = converse(
    tape,
    replay,
    response,
    {
      open: () => !isAll && client.head(response),
      say: ({ data }) => client.write(messageOfPayload(data)),
      close() {
        client.head(response, isAll);
        return conclude(client, response, over);
      },
      miss: () => endWithMiss(client, MISS_TEXT),
      // Unlike hanging up, a half-close asks for the answer to all that was sent.
      cutShort() {
        const reason = "the client's stream ended sooner than the recorded one";
        tape.tell({ kind: "refused", method, url: `${origin}${path}`, reason });
        endWithMiss(client, `ERR_OFFTAPE_MISS: ${reason}`);
      },
    },
    over,
  );
  inbox.listen((said) => conversation.hear(messageFrom("client", said, headers)));
  await conversation.done;
  client.abort();
}
