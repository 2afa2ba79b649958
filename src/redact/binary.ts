// Binary formats say how long each value is, so a secret cannot simply be swapped for a placeholder.
import { crc32 } from "node:zlib";
import { REDACTED } from "../interaction/placeholders.ts";
import { sameLength } from "./by-value.ts";
import { type Edit, merge, type Range } from "./span.ts";

const SAMPLE = 4096;
const GRPC_HEADER = 5;
const EVENT_PRELUDE = 12;
const CRC = 4;
const SHORTEST_TOKEN = 20;

/** Judged by content, since a message of a conversation has no media type. */
export function isBinary(bytes: Buffer): boolean {
  const start = bytes.subarray(0, SAMPLE);
  // Multipart bodies have boundaries in place of lengths.
  if (/^(?:\r\n)?--/.test(start.toString("latin1", 0, 4))) return false;
  const hasControl = start.some((byte) => byte < 0x09 || (byte > 0x0d && byte < 0x20 && byte !== 0x1b));
  // Protobuf with one string in field 1 may have no control character but the first, which is a line feed.
  const [length, textStart] = varint(bytes, 1);
  return hasControl || (bytes[0] === 0x0a && textStart + length === bytes.length);
}

/** The same edits, each as long as what it replaces. */
export function inPlace(bytes: Buffer, edits: readonly Edit[]): Edit[] {
  const firstBytes = edits.map(({ start }) => ({ start, end: start + 1 }));
  const fieldEnds = new Map(fieldsAround(bytes, firstBytes).map(({ length, end }) => [length.end, end]));
  return edits.map(({ start, end: matchEnd, text }) => {
    // A rule by shape reads on into the next field if its tag looks like a letter.
    const fieldEnd = fieldEnds.get(start) ?? matchEnd;
    const end = fieldEnd - start >= SHORTEST_TOKEN ? Math.min(fieldEnd, matchEnd) : matchEnd;
    return { start, end, text: text.endsWith('"') ? "0".padEnd(end - start) : sameLength(text, end - start) };
  });
}

/** Edits that mend the checksum of each message, if `bytes` is an AWS event stream. */
export function eventChecksums(bytes: Buffer): Edit[] {
  const edits: Edit[] = [];
  for (let start = 0; start + EVENT_PRELUDE + CRC <= bytes.length; ) {
    const end = start + bytes.readUInt32BE(start);
    const isMessage = crc32(bytes.subarray(start, start + 8)) === bytes.readUInt32BE(start + 8);
    if (!isMessage || end > bytes.length || end < start + EVENT_PRELUDE + CRC) break;
    const checksum = Buffer.alloc(CRC);
    checksum.writeUInt32BE(crc32(bytes.subarray(start, end - CRC)));
    edits.push({ start: end - CRC, end, text: checksum.toString("latin1") });
    start = end;
  }
  return edits;
}

/** Adds a placeholder for each length that would differ with another key. `edits` are in order. */
export function withLengths(bytes: Buffer, edits: readonly Edit[]): Edit[] {
  const lengths = fieldsAround(bytes, edits).map(({ length }) => length);
  for (const { start, end } of edits)
    if (bytes[start - 1] === end - start) lengths.push({ start: start - 1, end: start });
  const joined: Edit[] = [];
  for (const edit of merge([...edits, ...lengths.map((range) => ({ ...range, text: REDACTED }))])) {
    const last = joined.at(-1);
    if (last?.end === edit.start && last.text === REDACTED && edit.text === REDACTED)
      joined[joined.length - 1] = { ...last, end: edit.end };
    else joined.push(edit);
  }
  return joined;
}

/** The gRPC messages and protobuf fields that hold one of `secrets`. */
function fieldsAround(bytes: Buffer, secrets: readonly Range[]): Field[] {
  const fields: Field[] = [];
  const ends: number[] = [];
  // No protobuf message starts with a zero, and an uncompressed gRPC message does.
  const isGrpc = bytes[0] === 0;
  let [at, next] = [0, 0];
  while (next < secrets.length && at < bytes.length) {
    const secret = secrets[next] as Range;
    const limit = ends.at(-1) ?? bytes.length;
    if (at >= limit) ends.pop();
    else if (secret.start < at) next++;
    else {
      const field = isGrpc && ends.length === 0 ? grpcMessage(bytes, at) : protobufField(bytes, at);
      // What does not parse is the text of the field that we are in.
      if (!field || field.end > limit || field.length.end > secret.start) at = limit;
      else if (field.end < secret.end) at = field.end;
      else {
        fields.push(field);
        ends.push(field.end);
        at = field.length.end;
      }
    }
  }
  return fields.filter(({ length }) => length.end > length.start);
}

interface Field {
  /** Where its length is written. Empty if it has none. */
  readonly length: Range;
  readonly end: number;
}

function grpcMessage(bytes: Buffer, at: number): Field | undefined {
  const body = at + GRPC_HEADER;
  return body > bytes.length
    ? undefined
    : { length: { start: at + 1, end: body }, end: body + bytes.readUInt32BE(at + 1) };
}

function protobufField(bytes: Buffer, at: number): Field | undefined {
  const [tag, start] = varint(bytes, at);
  const [number, numberEnd] = varint(bytes, start);
  if (tag % 8 === 2) return { length: { start, end: numberEnd }, end: numberEnd + number };
  const end = { 0: numberEnd, 1: start + 8, 5: start + 4 }[tag % 8];
  return end === undefined ? undefined : { length: { start: end, end }, end };
}

function varint(bytes: Buffer, start: number): [value: number, end: number] {
  let value = 0;
  for (let at = start; ; at++) {
    const byte = bytes[at] ?? 0;
    value += (byte & 0x7f) * 128 ** (at - start);
    if (byte < 0x80 || at - start === 9) return [value, at + 1];
  }
}
