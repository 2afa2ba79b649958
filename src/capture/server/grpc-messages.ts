import { undoCodings } from "../../interaction/codings.ts";
import { headerValue, mediaType } from "../../interaction/headers.ts";
import { bodyTooLarge, MAX_BODY_BYTES } from "../../interaction/limits.ts";
import type { Header } from "../../interaction/types.ts";

/** A byte of flags, then the length. */
const PREFIX_BYTES = 5;
const COMPRESSED = 1;

export const isGrpc = (headers: readonly Header[]): boolean => /^application\/grpc(\+|$)/.test(mediaType(headers));

/** gRPC-Web frames its messages in the same way. */
export const isGrpcFramed = (headers: readonly Header[]): boolean =>
  /^application\/grpc(-web)?(\+|$)/.test(mediaType(headers));

export const payloadOf = (message: Buffer): Buffer => message.subarray(PREFIX_BYTES);

export function messageOfPayload(payload: Buffer, flags = 0): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES, flags);
  prefix.writeUInt32BE(payload.length, 1);
  return Buffer.concat([prefix, payload]);
}

/** Any message may be sent uncompressed, whatever `grpc-encoding` says, so a replay need not undo this. */
export function plainMessage(message: Buffer, headers: readonly Header[]): Buffer {
  const flags = message[0] ?? 0;
  if (!(flags & COMPRESSED)) return message;
  const payload = payloadOf(message);
  const { body } = undoCodings(payload, headerValue(headers, "grpc-encoding"));
  return body === payload ? message : messageOfPayload(body, flags & ~COMPRESSED);
}

/** Cuts a stream of bytes into messages, each with its prefix. */
export class MessageSplitter {
  #pending: Buffer[] = [];
  #size = 0;
  #wanted = PREFIX_BYTES;

  push(bytes: Buffer): Buffer[] {
    this.#pending.push(bytes);
    this.#size += bytes.length;
    if (this.#size < this.#wanted) return [];
    const messages: Buffer[] = [];
    let rest = this.rest();
    for (;;) {
      this.#wanted = PREFIX_BYTES + (rest.length < PREFIX_BYTES ? 0 : rest.readUInt32BE(1));
      if (rest.length < this.#wanted) break;
      messages.push(rest.subarray(0, this.#wanted));
      rest = rest.subarray(this.#wanted);
    }
    this.#pending = [rest];
    this.#size = rest.length;
    return messages;
  }

  /** The bytes after the last whole message. */
  rest(): Buffer {
    return Buffer.concat(this.#pending);
  }
}

/** For each piece of a body, the messages that it completes, uncompressed. */
export function plainMessages(pieces: readonly Buffer[], headers: readonly Header[]): Buffer[] {
  const splitter = new MessageSplitter();
  let size = 0;
  return pieces.map((piece, index) => {
    const messages = splitter.push(piece).map((message) => {
      const plain = plainMessage(message, headers);
      size += plain.length;
      if (size > MAX_BODY_BYTES) throw bodyTooLarge();
      return plain;
    });
    return Buffer.concat(index === pieces.length - 1 ? [...messages, splitter.rest()] : messages);
  });
}
