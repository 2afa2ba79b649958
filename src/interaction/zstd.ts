// Enough of RFC 8878 for a Node without zstd to replay a recording that has it.

const MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);
/** No content size and no checksum; a window of one block. */
const FRAME_HEADER = Buffer.from([0x00, 0x38]);
const BLOCK_BYTES = 128 * 1024;

export const isZstdFrame = (bytes: Buffer): boolean => MAGIC.equals(bytes.subarray(0, MAGIC.length));

/** A header holds the size, the type (0, uncompressed) and whether the block is the last. */
function block(bytes: Buffer, isLast: boolean): Buffer[] {
  const header = Buffer.alloc(3);
  header.writeUIntLE(bytes.length * 8 + Number(isLast), 0, 3);
  return [header, bytes];
}

/** One valid frame that holds `pieces` uncompressed, cut where they are. Without `end` it is left unfinished. */
export function storedZstd(pieces: readonly Buffer[], end: boolean): Buffer[] {
  return pieces.map((piece, index) => {
    const parts: Buffer[] = index === 0 ? [MAGIC, FRAME_HEADER] : [];
    for (let at = 0; at < piece.length; at += BLOCK_BYTES)
      parts.push(...block(piece.subarray(at, at + BLOCK_BYTES), false));
    if (end && index === pieces.length - 1) parts.push(...block(Buffer.alloc(0), true));
    return Buffer.concat(parts);
  });
}
