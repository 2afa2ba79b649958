// Makes bodies readable, for the terminal and the page. Nothing here may need Node.
import { headerValue, mediaType } from "../interaction/headers.ts";
import { walkJson } from "../interaction/json.ts";
import type { Chunk, Header } from "../interaction/types.ts";
import type { Content } from "./types.ts";

export interface Readable {
  readonly kind: "json" | "form" | "text" | "binary";
  readonly text: string;
}

/** Deeper levels are not indented further: the output would grow with the square of the depth. */
const DEEPEST_INDENT = 40;
const HEX_BYTES = 256;
const HEX_COLUMNS = 16;

export function readable(content: Content, headers: readonly Header[] = []): Readable {
  if ("base64" in content) {
    const text = decodeAsDeclared(content, headers);
    if (text !== undefined) return { kind: "text", text };
    const rest = content.size > HEX_BYTES ? [`and ${content.size - HEX_BYTES} more bytes`] : [];
    const start = fromBase64(content.base64.slice(0, 2 * HEX_BYTES)).subarray(0, HEX_BYTES);
    return { kind: "binary", text: [...hexLines(start), ...rest, `sha256 ${content.sha256}`].join("\n") };
  }
  const { text } = content;
  const json = indentJson(text);
  if (json !== undefined) return { kind: "json", text: json };
  if (mediaType(headers) === "application/x-www-form-urlencoded" && text.includes("=")) {
    return { kind: "form", text: Array.from(new URLSearchParams(text), (pair) => pair.join(" = ")).join("\n") };
  }
  return { kind: "text", text };
}

/** The text of each chunk, where the body is text. A character that two chunks share goes with the second. */
export function chunkTexts(body: Content, chunks: readonly Chunk[]): string[] {
  if (!("text" in body)) return [];
  const bytes = new TextEncoder().encode(body.text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let end = 0;
  return chunks.map(({ size }) => {
    end += size;
    return decoder.decode(bytes.subarray(end - size, end), { stream: true });
  });
}

/** Changes only the space between tokens, so big numbers, escapes and repeated keys stay as they were written. */
function indentJson(text: string): string | undefined {
  let output = "";
  let depth = 0;
  let last: "open" | "key" | "value" = "key";
  const newLine = (): string => `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
  const add = (token: string, kind: typeof last): void => {
    output += last === "key" ? token : `${last === "value" ? "," : ""}${newLine()}${token}`;
    last = kind;
  };
  const isJson = walkJson(text, {
    open(_, start) {
      add(text.charAt(start), "open");
      depth++;
    },
    close(end) {
      depth--;
      output += `${last === "open" ? "" : newLine()}${text.charAt(end - 1)}`;
      last = "value";
    },
    key: (start, end) => add(`${text.slice(start, end)}: `, "key"),
    value: (_, start, end) => add(text.slice(start, end), "value"),
  });
  return isJson ? output : undefined;
}

function decodeAsDeclared({ base64 }: { base64: string }, headers: readonly Header[]): string | undefined {
  const charset = /charset="?([\w-]+)/i.exec(headerValue(headers, "content-type") ?? "")?.[1];
  try {
    return charset && new TextDecoder(charset, { fatal: true }).decode(fromBase64(base64));
  } catch {
    return undefined;
  }
}

function fromBase64(base64: string): Uint8Array {
  const binary = atob(base64);
  return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
}

function* hexLines(bytes: Uint8Array): Iterable<string> {
  for (let offset = 0; offset < bytes.length; offset += HEX_COLUMNS) {
    const line = [...bytes.subarray(offset, offset + HEX_COLUMNS)];
    const hex = line.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const letters = String.fromCharCode(...line).replace(/[^ -~]/g, ".");
    yield `${offset.toString(16).padStart(4, "0")}  ${hex.padEnd(3 * HEX_COLUMNS)} ${letters}`;
  }
}
