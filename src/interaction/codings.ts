import { isUtf8 } from "node:buffer";
import type { Transform } from "node:stream";
import type * as Zlib from "node:zlib";
import { codeOf, OfftapeError } from "../errors.ts";
import { cutInto } from "./body.ts";
import { bodyTooLarge, MAX_BODY_BYTES } from "./limits.ts";
import { isZstdFrame, storedZstd } from "./zstd.ts";

/** Node's names for a coding's two directions: `Gzip` stands for `gzipSync` and `createGzip`. */
interface Coding {
  readonly pack: string;
  readonly unpack: string;
  /** The constant that asks for all output so far, without ending the stream. */
  readonly flush: number;
  /** Settings that trade size for speed. */
  readonly fast: object;
  /** Without one, plain text can pass for a short stream with something after it. */
  readonly hasSignature: boolean;
}

const DEFLATE = { flush: 2, fast: { level: 1 }, hasSignature: true };

const CODINGS: Readonly<Record<string, Coding>> = {
  gzip: { pack: "Gzip", unpack: "Gunzip", ...DEFLATE },
  "x-gzip": { pack: "Gzip", unpack: "Gunzip", ...DEFLATE },
  deflate: { pack: "Deflate", unpack: "Inflate", ...DEFLATE },
  "deflate-raw": { pack: "DeflateRaw", unpack: "InflateRaw", ...DEFLATE, hasSignature: false },
  // Parameter 1 is the quality.
  br: { pack: "BrotliCompress", unpack: "BrotliDecompress", flush: 1, fast: { params: { 1: 1 } }, hasSignature: false },
  zstd: { pack: "ZstdCompress", unpack: "ZstdDecompress", flush: 1, fast: {}, hasSignature: true },
};

/** Up to this size the usual level costs next to nothing, and often gives the very bytes that the origin sent. */
const USUAL_LEVEL_BYTES = 32 * 1024;

/** How gzip, zlib and zstd start. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are bytes
const SIGNATURE = /^(?:\x1f\x8b|\x78[\x01\x9c\xda]|\x28\xb5\x2f\xfd)/;

const IDENTITY = "identity";

export interface Decoded {
  readonly body: Buffer;
  /** See `HttpResponse.wireCoding`. */
  readonly wireCoding?: string;
}

type Unpacked = { buffer: Buffer; engine: Zlib.Zlib };

// Loaded on first use: most replays never compress.
const zlib = (): Record<string, unknown> => process.getBuiltinModule("node:zlib");
const streamOf = (name: string, options: object): Transform =>
  (zlib()[`create${name}`] as (options: object) => Transform)(options);
const runSync = <T>(name: string, bytes: Buffer, options: object): T =>
  (zlib()[`${name.charAt(0).toLowerCase()}${name.slice(1)}Sync`] as (...args: unknown[]) => T)(bytes, options);

const codingOf = (name: string): Coding => CODINGS[name] as Coding;

/** In the order in which they were applied. Other words (`identity`, `utf-8`) change no bytes. */
export function codingsIn(contentEncoding: string | undefined): string[] {
  const names = contentEncoding?.toLowerCase().split(",") ?? [];
  return names.map((name) => name.trim()).filter((name) => Object.hasOwn(CODINGS, name));
}

function canDecode(name: string): boolean {
  return name === IDENTITY || (Object.hasOwn(CODINGS, name) && codingOf(name).unpack in zlib());
}

/** An `Accept-Encoding` without the codings that would hide a secret from this Node. */
export function decodableOffer(acceptEncoding: string): string {
  const offers = acceptEncoding.split(",");
  const kept = offers.filter((offer) => canDecode(offer.replace(/;.*/, "").trim().toLowerCase()));
  return kept.length === offers.length ? acceptEncoding : kept.join(",").trim() || IDENTITY;
}

/** Undefined when the bytes are not in this coding. `isLenient`: the stream may lack its end, or have more after it. */
function unpack(name: string, bytes: Buffer, isLenient: boolean): Buffer | undefined {
  if (!canDecode(name)) {
    if (!isZstdFrame(bytes)) return undefined;
    throw new OfftapeError("ERR_OFFTAPE_LIMIT", "a body is compressed with zstd, which only Node 22.15 and later read");
  }
  const coding = codingOf(name);
  const frames: Buffer[] = [];
  let room = MAX_BODY_BYTES;
  let rest = bytes;
  try {
    // Node stops after one zstd frame, and a server may send several.
    do {
      const options = {
        info: true,
        maxOutputLength: Math.max(room, 1),
        ...(isLenient && { finishFlush: coding.flush }),
      };
      const { buffer, engine } = runSync<Unpacked>(coding.unpack, rest, options);
      frames.push(buffer);
      room -= buffer.length;
      rest = rest.subarray(engine.bytesWritten);
    } while (room >= 0 && name === "zstd" && isZstdFrame(rest));
  } catch (error) {
    if (codeOf(error) !== "ERR_BUFFER_TOO_LARGE") return undefined;
    room = -1;
  }
  if (room < 0) throw bodyTooLarge();
  if (rest.length > 0 && !coding.hasSignature && (!isLenient || isUtf8(bytes))) return undefined;
  return frames.length === 1 ? frames[0] : Buffer.concat(frames);
}

/** Clients forgive a stream that ends badly, and so a secret in one must be found. Other bytes can pass for one. */
function salvage(name: string, bytes: Buffer): Buffer | undefined {
  const inner = bytes.length > 2 ? unpack(name, bytes, true) : undefined;
  const isText = inner && !isUtf8(bytes) && /^[\s -~]{8}/.test(inner.toString("latin1", 0, 8));
  return isText || codingOf(name).hasSignature ? inner : undefined;
}

/**
 * Undoes a `Content-Encoding`. Bytes that are not what it claims come back as they are, and damaged ones blanked.
 * `cutShort` says that the
 * stream never ended. Throws `ERR_OFFTAPE_LIMIT` past the limit on a body's size.
 */
export function undoCodings(bytes: Buffer, contentEncoding: string | undefined, cutShort = false): Decoded {
  const codings = codingsIn(contentEncoding);
  if (codings.length === 0) return { body: bytes };
  if (bytes.length === 0) return { body: bytes, wireCoding: IDENTITY };
  const undone: string[] = [];
  let body = bytes;
  for (const claimed of codings.toReversed()) {
    for (const name of claimed === "deflate" ? [claimed, "deflate-raw"] : [claimed]) {
      const inner = unpack(name, body, cutShort) ?? salvage(name, body);
      if (!inner) continue;
      body = inner;
      undone.unshift(name);
      break;
    }
  }
  if (undone.length < codings.length) body = withoutDamagedContent(body);
  const wireCoding = undone.join(", ") || IDENTITY;
  return wireCoding === codings.join(", ") ? { body } : { body, wireCoding };
}

/** Much of a damaged stream can still be read, by anyone but the redactor. What is left fails to decode just the same. */
function withoutDamagedContent(bytes: Buffer): Buffer {
  const signature = SIGNATURE.exec(bytes.toString("latin1", 0, 4))?.[0];
  return signature ? Buffer.alloc(bytes.length, 0xff).fill(signature, 0, signature.length, "latin1") : bytes;
}

export function decodeBody(bytes: Buffer, contentEncoding: string | undefined): Buffer {
  return undoCodings(bytes, contentEncoding).body;
}

export function encodeBody(body: Buffer, codings: readonly string[]): Buffer {
  return codings.reduce((bytes, name) => {
    if (!canDecode(name)) return Buffer.concat(storedZstd([bytes], true));
    const { pack, fast } = codingOf(name);
    return runSync<Buffer>(pack, bytes, name === "br" || bytes.length > USUAL_LEVEL_BYTES ? fast : {});
  }, body);
}

/** What comes out of `stream` for each piece that goes in. What ending it gives is added to the last. */
async function pieceByPiece(stream: Transform, pieces: readonly Buffer[], end: boolean): Promise<Buffer[]> {
  const output: Buffer[] = [];
  const stopped = new Promise((resolve) => stream.on("error", resolve).on("end", resolve));
  stream.on("data", (bytes: Buffer) => output.push(bytes));
  const results: Buffer[] = [];
  for (const [index, piece] of pieces.entries()) {
    if (end && index === pieces.length - 1) {
      stream.end(piece);
      await stopped;
    } else {
      await Promise.race([stopped, new Promise((resolve) => stream.write(piece, resolve))]);
    }
    results.push(Buffer.concat(output.splice(0)));
  }
  stream.destroy();
  return results;
}

/** `body`, which is `pieces` decoded, cut into what a client can decode after each of them. */
export async function decodePieces(
  pieces: readonly Buffer[],
  codings: readonly string[],
  body: Buffer,
): Promise<Buffer[]> {
  let current = pieces;
  for (const name of codings.toReversed()) {
    current = await pieceByPiece(streamOf(codingOf(name).unpack, {}), current, false);
  }
  return cutInto(
    body,
    current.map(({ length }) => length),
  );
}

/** Encodes a stream so that each piece can be decoded as soon as it has arrived. */
export async function encodePieces(
  pieces: readonly Buffer[],
  codings: readonly string[],
  end: boolean,
): Promise<readonly Buffer[]> {
  let current = pieces;
  for (const name of codings) {
    const { pack, flush, fast } = codingOf(name);
    current = canDecode(name)
      ? await pieceByPiece(streamOf(pack, { flush, ...fast }), current, end)
      : storedZstd(current, end);
  }
  return current;
}
