import { OfftapeError } from "../errors.ts";

/** Far short of what overflows the stack in code that recurses over a value. */
const DEEPEST = 256;
/** Without aliases, a file has fewer values and characters of text than it has characters. */
const MOST_GROWTH = 100;
const ALWAYS_ALLOWED = 2 ** 22;

/** Refuses a parsed file that nests too deeply, or whose YAML aliases make it circular or vast. */
export function checkExtent(document: unknown, text: string, path: string): void {
  let room = ALWAYS_ALLOWED + text.length * MOST_GROWTH;
  const refuse = (cause: string): never => {
    throw new OfftapeError("ERR_OFFTAPE_LIMIT", `${path}: ${cause}`);
  };
  const visit = (value: unknown, depth: number): void => {
    const isScalar = typeof value === "string" || Buffer.isBuffer(value);
    room -= isScalar ? value.length + 1 : 1;
    if (room < 0) refuse(`its aliases make it over ${MOST_GROWTH} times as large. Use fewer aliases within aliases.`);
    if (isScalar || typeof value !== "object" || value === null) return;
    if (depth === DEEPEST) refuse(`it nests deeper than ${DEEPEST} levels. Flatten it, or remove a circular alias.`);
    for (const inner of Object.values(value)) visit(inner, depth + 1);
  };
  visit(document, 0);
}
