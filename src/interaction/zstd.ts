// Enough of RFC 8878 for a Node without zstd to replay a recording that has it.

const MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);
/** No content size and no checksum; a window of one block. */
const FRAME_HEADER = Buffer.from([0x00, 0x38]);
const BLOCK_BYTES = 128 * 1024;

export const isZstdFrame = (bytes: Buffer): boolean => MAGIC.equals(bytes.subarray(0, MAGIC.length));

/** A valid frame that holds `bytes` uncompressed. */
export function storedZstdFrame(bytes: Buffer): Buffer {
  const parts: Buffer[] = [MAGIC, FRAME_HEADER];
  let start = 0;
  do {
    const block = bytes.subarray(start, start + BLOCK_BYTES);
    start += BLOCK_BYTES;
    const header = Buffer.alloc(3);
    header.writeUIntLE(block.length * 8 + (start >= bytes.length ? 1 : 0), 0, 3);
    parts.push(header, block);
  } while (start < bytes.length);
  return Buffer.concat(parts);
}
