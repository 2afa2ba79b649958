import { getMultipartBoundary, parseMultipart } from "@remix-run/multipart-parser";

export interface Part {
  readonly name?: string;
  readonly filename?: string;
  readonly mediaType?: string;
  readonly content: Buffer;
}

/** The body's own limit has been applied already. */
const NO_LIMITS = { maxFileSize: Infinity, maxParts: Infinity, maxTotalSize: Infinity };

/** `undefined` for a body that says multipart and is not. */
export function partsOf(body: Buffer, contentType: string): Part[] | undefined {
  const boundary = getMultipartBoundary(contentType);
  if (!boundary) return undefined;
  try {
    // Under Jest, a Buffer is not an instance of the Uint8Array that the parser sees. A list of chunks always works.
    const parts = parseMultipart([body], { boundary, ...NO_LIMITS });
    return Array.from(parts, ({ name, filename, mediaType, content }) => ({
      name,
      filename,
      mediaType,
      content: Buffer.concat(content),
    }));
  } catch {
    return undefined;
  }
}
