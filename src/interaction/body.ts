export const NO_BYTES: Buffer = Buffer.alloc(0);

/** There is always a last piece, and it takes what is left. */
export function cutInto(body: Buffer, sizes: readonly number[]): Buffer[] {
  let start = 0;
  const pieces = sizes.slice(0, -1).map((size) => {
    start += size;
    return body.subarray(start - size, start);
  });
  return [...pieces, body.subarray(start)];
}

export function totalSize(chunks: readonly { readonly size?: number }[]): number {
  return chunks.reduce((sum, { size = 0 }) => sum + size, 0);
}
