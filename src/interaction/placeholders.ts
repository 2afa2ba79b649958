import { hash } from "node:crypto";
import { remembering } from "./remembering.ts";

/** Stands for a removed value. In a stored request it matches any text. */
export const REDACTED = "[redacted]";

/** Stands for a token that a response handed out and a later request sent back. It matches only itself. */
export const handedToken = (number: number): string => `[redacted-${number}]`;

/** The path of a stored URL whose real path is kept only as digests. */
export const HIDDEN_PATH = "/<redacted>";

/** The digest of a path segment that matches anything. */
export const ANY_SEGMENT = "*";

/** Gives the digest of a percent-decoded path segment. */
export type Digester = (segment: string) => string;

export function digester(salt: string): Digester {
  return remembering((segment) => hash("sha256", `${salt}/${segment}`).slice(0, 16));
}
