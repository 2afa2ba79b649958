import { BACKSLASH, COLON, OPEN_OBJECT, QUOTE } from "../../interaction/json.ts";
import { CLOSE_OBJECT, CURLY, holds, packValue, SPACE } from "./pack.ts";

const JSON_KEY = Buffer.from('"json"');
const OWNER_KEYS = [Buffer.from('"request"'), Buffer.from('"response"')];

export interface SplitCassette {
  /** The cassette, in which the `json` of each request and response is its place in `bodies`. */
  readonly document: unknown;
  /** Each exactly as written, but for the white space between its tokens. */
  readonly bodies: readonly Buffer[];
}

/**
 * Parses a cassette, keeping its JSON bodies as bytes. As values they would lose big integers, `1.0`, escapes and the
 * order of keys, and cost time and memory, only to be turned into bytes again. Throws if the file is not JSON.
 */
export function splitCassette(file: Buffer): SplitCassette {
  const bodies: Buffer[] = [];
  const packed = { bytes: Buffer.allocUnsafe(file.length), length: 0 };
  /** For each open bracket, whether it is a request's or a response's. */
  const owners: boolean[] = [];
  let rest = "";
  let restFrom = 0;
  let stringStart = 0;
  for (let at = 0; at < file.length; at++) {
    const byte = file[at] as number;
    if (byte <= SPACE) continue;
    if (byte === QUOTE) {
      stringStart = at;
      for (at++; at < file.length && file[at] !== QUOTE; at++) if (file[at] === BACKSLASH) at++;
    } else if ((byte | CURLY) === OPEN_OBJECT) {
      owners.push(byte === OPEN_OBJECT && OWNER_KEYS.some((key) => holds(file, stringStart, key)));
    } else if ((byte | CURLY) === CLOSE_OBJECT) {
      owners.pop();
    } else if (byte === COLON && owners[owners.length - 1] && holds(file, stringStart, JSON_KEY)) {
      const packedFrom = packed.length;
      const end = packValue(file, at + 1, packed);
      // The space keeps stray text after the value from becoming part of the number.
      rest += `${file.toString("utf8", restFrom, at + 1)}${bodies.length} `;
      bodies.push(packed.bytes.subarray(packedFrom, packed.length));
      restFrom = end;
      at = end - 1;
    }
  }
  return { document: JSON.parse(rest + file.toString("utf8", restFrom)), bodies };
}
