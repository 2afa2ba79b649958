import { createHash } from "node:crypto";

/** Choices that the labels alone decide, so that any one case can be run again by itself. */
export function randomFor(...labels) {
  let drawn = 0;
  const fraction = () => createHash("sha256").update(`${labels} ${drawn++}`).digest().readUInt32LE() / 2 ** 32;
  const below = (count) => Math.floor(fraction() * count);
  return {
    fraction,
    below,
    pick: (items) => items[below(items.length)],
    shuffle: (items) =>
      items
        .map((item) => ({ item, rank: fraction() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}

/** Stands for an API key. */
export const SECRET = `k7${createHash("sha256").update("stress").digest("base64url").replace(/[-_]/g, "").slice(0, 30)}`;
