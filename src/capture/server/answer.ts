import type { Decision } from "../../engine/tape.ts";
import { NO_BYTES } from "../../interaction/body.ts";
import { headerValue } from "../../interaction/headers.ts";
import { bodyTooLarge, MAX_BODY_BYTES } from "../../interaction/limits.ts";
import type { Call } from "./call.ts";
import { giveUp } from "./failures.ts";
import { play, playAtOnce } from "./replay.ts";
import { decodeRequestBody } from "./request-body.ts";
import { passingRoute } from "./target.ts";

/** The code that reaches the network, which a plain replay never loads. */
export const live = (): Promise<typeof import("./live/forward.ts")> => import("./live/forward.ts");

/** Streams the call through if its host is allowed or is the program's own. False if it belongs on tape. */
export function passes(call: Call): boolean {
  const isLetThrough = call.connection.arrival.gateway?.letsThrough?.(call, call.route.host);
  const route = isLetThrough ? call.route : passingRoute(call.tape, call);
  if (!route) return false;
  live()
    .then(({ pass }) => pass(call, route))
    .catch((error) => giveUp(call, error));
  return true;
}

/** Asks the tape about a call whose decoded body is `body`. */
export function decide({ tape, method, origin, path, headers }: Call, body: Buffer): Decision {
  const fragment = path.indexOf("#");
  const url = `${origin}${path.startsWith("/") ? "" : "/"}${fragment < 0 ? path : path.slice(0, fragment)}`;
  return tape.decide({ method, url, headers, body });
}

/** Replays or records a request and its response. */
export function answer(call: Call): void {
  const { body, headers, client } = call;
  if (Number(headerValue(headers, "content-length")) > MAX_BODY_BYTES) {
    giveUp(call, bodyTooLarge());
    return;
  }
  // The body is part of the question, so it is asked for whatever the origin would have said.
  if (headerValue(headers, "expect")?.toLowerCase() === "100-continue") client.interim({ status: 100, headers: [] });
  if (!body) {
    respond(call, NO_BYTES);
    return;
  }

  const pieces: Buffer[] = [];
  let size = 0;
  const finish = (): void => {
    if (call.trailers()) respond(call, pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces, size));
  };
  body.on("end", finish).on("data", (piece: Buffer) => {
    size += piece.length;
    pieces.push(piece);
    if (size <= MAX_BODY_BYTES) return;
    body.off("end", finish).removeAllListeners("data");
    giveUp(call, bodyTooLarge());
  });
}

function respond(call: Call, raw: Buffer): void {
  try {
    const decision = decide(call, decodeRequestBody(raw, call.headers));
    if (decision.kind === "replay" && playAtOnce(call, decision)) return;
    call.connection.exchanges.run(call, async (over) => {
      if (decision.kind === "replay") return play(call, decision, over);
      const { record } = await live();
      call.tape.settle(decision.ticket, await record(call, decision.url, raw, over));
    });
  } catch (error) {
    giveUp(call, error);
  }
}
