import { createHash } from "node:crypto";

const LONGEST_SLUG = 60;

/**
 * A file name for a test's cassette: short, safe on every file system, and different for titles that differ at all,
 * even only in case or punctuation.
 */
export function cassetteName(titles: readonly string[]): string {
  const words = titles
    .join(" ")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}/gu, "")
    .match(/[a-z\d]+/g) ?? ["test"];
  const digest = createHash("sha256").update(JSON.stringify(titles)).digest("hex").slice(0, 8);
  return `${words.join("-").slice(0, LONGEST_SLUG).replace(/-$/, "")}-${digest}.json`;
}
