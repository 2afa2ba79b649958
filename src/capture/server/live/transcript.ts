import { decodePieces, undoCodings } from "../../../interaction/codings.ts";
import { headerValue, mediaType } from "../../../interaction/headers.ts";
import { bodyTooLarge, MAX_BODY_BYTES } from "../../../interaction/limits.ts";
import type { Chunk, HttpResponse } from "../../../interaction/types.ts";
import { isGrpcFramed, plainMessages } from "../grpc-messages.ts";
import { hasBody, wireCodings } from "../wire.ts";

/** All of a response but its body. */
export type Envelope = Omit<HttpResponse, "body" | "chunks" | "wireCoding">;

/** Bytes of a body as they arrived, still encoded. */
export interface Piece {
  readonly bytes: Buffer;
  readonly atMs: number;
}

/** Throws past the limit on a body's size. */
export function checkSize(bytes: number): void {
  if (bytes > MAX_BODY_BYTES) throw bodyTooLarge();
}

/** The response as it is stored: decoded, and in chunks if the server meant it to come in chunks. */
export async function transcribe(envelope: Envelope, pieces: readonly Piece[], method: string): Promise<HttpResponse> {
  const { headers, end, gaveUpMs } = envelope;
  const raw = pieces.map(({ bytes }) => bytes);
  if (!hasBody(method, envelope.status)) return { ...envelope, body: Buffer.alloc(0) };
  let response = { ...envelope, ...undoCodings(Buffer.concat(raw), headerValue(headers, "content-encoding"), !!end) };

  // The pieces of a body with a length are an accident of the network.
  const isStream = !headerValue(headers, "content-length") || mediaType(headers) === "text/event-stream";
  const hasChunks = (isStream && pieces.length > 1) || gaveUpMs !== undefined;
  let decoded = hasChunks ? await decodePieces(raw, wireCodings(response), response.body) : [response.body];
  if (isGrpcFramed(headers)) {
    decoded = plainMessages(decoded, headers);
    response = { ...response, body: Buffer.concat(decoded) };
  }
  if (!hasChunks) return response;

  const chunks: Chunk[] = [];
  for (const [index, { atMs }] of pieces.entries()) {
    const size = decoded[index]?.length ?? 0;
    const last = chunks.at(-1);
    const joinsLast = last && !isStream && atMs > (gaveUpMs ?? 0) === last.atMs > (gaveUpMs ?? 0);
    if (joinsLast) chunks[chunks.length - 1] = { size: last.size + size, atMs };
    else if (size > 0) chunks.push({ size, atMs });
  }
  return chunks.length > 1 || gaveUpMs !== undefined ? { ...response, chunks } : response;
}
