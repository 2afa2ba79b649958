import { createHash } from "node:crypto";

/** Stands for a removed value. In a stored request it matches any text. */
export const REDACTED = "[redacted]";

/** Stands for a token that a response handed out and a later request sent back. It matches only itself. */
export const handedToken = (number: number): string => `[redacted-${number}]`;

/** The path of a stored URL whose real path is kept only as digests. */
export const HIDDEN_PATH = "/<redacted>";

/** The digest of a path segment that matches anything. */
export const ANY_SEGMENT = "*";

/** `segment` is percent-decoded. */
export function segmentDigest(salt: string, segment: string): string {
  return createHash("sha256").update(`${salt}/${segment}`).digest("hex").slice(0, 16);
}
