import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { Header } from "../interaction/types.ts";

const CHECKSUM_HEADER = /(?:^|-)(?:md5|sha-?\d+|crc\d+\w*|digest|hash|checksum)$/i;

/** These always describe the body. The rest, such as `X-Commit-Hash`, do only if they turn out to. */
const OF_THE_BODY = /^(?:(?:content-|repr-)?digest|x-goog-hash|.*(?:checksum|content)-.*|.*crc\d+c?)$/i;

/** Whether a header of this name may hold a digest of the body. */
export const isChecksumHeader = (name: string): boolean => CHECKSUM_HEADER.test(name) && !/-key-md5$/i.test(name);

function digestOf(algorithm: string, body: Buffer): Buffer {
  if (algorithm !== "crc32") return createHash(algorithm).update(body).digest();
  const digest = Buffer.alloc(4);
  digest.writeUInt32BE(crc32(body));
  return digest;
}

/** By the length of a digest in hex, and in base64 without padding. */
const ALGORITHMS: readonly (readonly [name: string, hex: number, base64: number])[] = [
  ["crc32", 8, 6],
  ["md5", 32, 22],
  ["sha1", 40, 27],
  ["sha256", 64, 43],
  ["sha512", 128, 86],
];

/** `value` with the digest of `before` that it holds swapped for that of `after`. Undefined if it holds none. */
export function recomputed(value: string, before: Buffer, after: Buffer): string | undefined {
  if (/^\d{1,10}$/.test(value) && Number(value) === crc32(before)) return String(crc32(after));
  // One of several digests might be of a kind that cannot be made here.
  if (value.includes(",")) return undefined;
  for (const written of value.match(/[A-Za-z\d+/]{6,}/g) ?? []) {
    const [algorithm, hexLength] = ALGORITHMS.find(([, ...lengths]) => lengths.includes(written.length)) ?? [];
    if (!algorithm) continue;
    const spell = (body: Buffer): string =>
      digestOf(algorithm, body)
        .toString(written.length === hexLength ? "hex" : "base64")
        .slice(0, written.length);
    if (spell(before) === written) return value.replace(written, spell(after));
  }
  return undefined;
}

/** Headers that are true of `after`, as they were of `before`. A checksum that cannot be made again is dropped. */
export function describing(headers: readonly Header[], before: Buffer, after: Buffer, isEncoded: boolean): Header[] {
  return headers.flatMap(([name, value]): Header[] => {
    // The length of an encoded body is that of the wire, and whoever encodes the body again sets it.
    if (/^content-length$/i.test(name) && !isEncoded && /^\d+$/.test(value)) {
      return [[name, String(Math.max(0, Number(value) + after.length - before.length))]];
    }
    if (!isChecksumHeader(name)) return [[name, value]];
    const checksum = recomputed(value, before, after) ?? (OF_THE_BODY.test(name) ? undefined : value);
    return checksum === undefined ? [] : [[name, checksum]];
  });
}
