const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const SPACE = 0x20;
/** Setting this bit turns `[` into `{` and `]` into `}`. */
const CURLY = 0x20;
const OPEN = 0x7b;
const CLOSE = 0x7d;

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
    } else if ((byte | CURLY) === OPEN) {
      owners.push(byte === OPEN && OWNER_KEYS.some((key) => holds(file, stringStart, key)));
    } else if ((byte | CURLY) === CLOSE) {
      owners.pop();
    } else if (byte === COLON && owners[owners.length - 1] && holds(file, stringStart, JSON_KEY)) {
      const packedFrom = packed.length;
      const end = packValue(file, at + 1, packed);
      // Only to check it, for which the cheapest decoding will do.
      JSON.parse(file.toString("latin1", at + 1, end));
      rest += file.toString("utf8", restFrom, at + 1) + bodies.length;
      bodies.push(packed.bytes.subarray(packedFrom, packed.length));
      restFrom = end;
      at = end - 1;
    }
  }
  return { document: JSON.parse(rest + file.toString("utf8", restFrom)), bodies };
}

/** Copies the value that begins at `start`, without its white space, and returns where it ends. */
function packValue(file: Buffer, start: number, packed: { readonly bytes: Buffer; length: number }): number {
  const { bytes } = packed;
  let { length } = packed;
  let depth = 0;
  let at = start;
  for (; at < file.length; at++) {
    let byte = file[at] as number;
    if (byte <= SPACE) continue;
    if (byte === QUOTE) {
      do {
        bytes[length++] = byte;
        if (byte === BACKSLASH) bytes[length++] = file[++at] as number;
        byte = file[++at] as number;
      } while (byte !== QUOTE && at < file.length);
    } else if ((byte | CURLY) === OPEN) depth++;
    else if ((byte | CURLY) === CLOSE ? depth-- === 0 : byte === COMMA && depth === 0) break;
    bytes[length++] = byte;
  }
  packed.length = length;
  return at;
}

function holds(file: Buffer, start: number, word: Buffer): boolean {
  for (let offset = 1; offset < word.length; offset++) if (file[start + offset] !== word[offset]) return false;
  return true;
}
