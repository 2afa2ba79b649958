import { headerValue, mediaType } from "../interaction/headers.ts";
import type { HttpResponse, Outcome } from "../interaction/types.ts";
import { bodyFields } from "../match/body-fields.ts";
import { ARRAY, type Fields, TEXT, TOKEN } from "../match/fields.ts";

/** An outcome by field. A stream of events, lines or frames is an array of its messages. */
export function outcomeFields(outcome: Outcome): Fields {
  if (outcome.kind !== "response")
    return new Map([["status", TOKEN + (outcome.kind === "error" ? outcome.code : "no answer")]]);
  const type = mediaType(outcome.headers);
  const fields: Fields = new Map([
    ["status", TOKEN + outcome.status],
    ["content-type", TEXT + type],
  ]);
  const grpcStatus = headerValue([...outcome.headers, ...(outcome.trailers ?? [])], "grpc-status");
  if (grpcStatus !== undefined) fields.set("grpc-status", TOKEN + grpcStatus);
  if (typeof outcome.end === "object") fields.set("error", TOKEN + outcome.end.code);
  const messages = messagesOf(outcome, type);
  if (messages) fields.set("body", ARRAY);
  const bodies = messages?.map((data, index) => bodyFields(data, "", `body.${index}`)) ?? [
    bodyFields(outcome.body, type),
  ];
  for (const body of bodies) for (const field of body) fields.set(...field);
  return fields;
}

function messagesOf({ body, frames }: HttpResponse, type: string): Buffer[] | undefined {
  if (frames) return frames.filter(({ from, kind }) => from === "server" && kind !== "close").map(({ data }) => data);
  const line = type === "text/event-stream" ? /(?<=^data:).+/gm : /ndjson|jsonl/.test(type) ? /^.+/gm : undefined;
  return line && Array.from(body.toString().matchAll(line), ([text]) => Buffer.from(text.trim()));
}
