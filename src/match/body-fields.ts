import { isUtf8 } from "node:buffer";
import { mediaTypeOf } from "../interaction/headers.ts";
import { jsonString, walkJson } from "../interaction/json.ts";
import { pairsOf } from "../interaction/url.ts";
import { ARRAY, bytesValue, type Fields, namer, OBJECT, PRESENT, step, TEXT, TOKEN } from "./fields.ts";
import { partsOf } from "./multipart.ts";

/** Below this depth JSON is compared as written, which keeps names short however deep a body goes. */
const MOST_DEPTH = 64;
const OPENING_BRACE = 0x7b;

/** The parts of a request signature that change with its date or its key. */
const SIGNATURE = /^(x-(amz|goog)-(signature|date|credential|signedheaders)|oauth_(signature|timestamp|nonce))$/i;
/** Sent only with temporary credentials, which replay may not have. */
const SESSION_TOKEN = /^x-amz-security-token$/i;

/** A body by its meaning: JSON by field, a form by pair, multipart by part, and anything else by its bytes. */
export function bodyFields(body: Buffer, contentType: string, root = "body"): Fields {
  if (body.length === 0) return new Map();
  const type = mediaTypeOf(contentType);
  const isForm = type === "application/x-www-form-urlencoded";
  const text = isUtf8(body) ? body.toString() : isForm || body[0] === OPENING_BRACE ? looseText(body) : undefined;
  return (
    (text !== undefined && jsonFields(text, root)) ||
    (text !== undefined && isForm && addPairs(new Map(), root, text)) ||
    (root === "body" && type.startsWith("multipart/") && multipartFields(body, contentType)) ||
    new Map([[root, bytesValue(body)]])
  );
}

/**
 * Each byte that is not UTF-8 becomes a lone surrogate of its own. A body whose only such bytes are in a secret, such as
 * a password in Latin-1, must have the same fields as its redacted copy.
 */
function looseText(body: Buffer): string {
  return body.toString("latin1").replace(/[\x80-\xff]+/g, (run) => {
    const bytes = Buffer.from(run, "latin1");
    return isUtf8(bytes) ? bytes.toString() : Array.from(bytes, (byte) => String.fromCharCode(0xdc00 + byte)).join("");
  });
}

/** Adds the pairs of a query or a form. */
export function addPairs(fields: Fields, root: string, encoded: string): Fields {
  const unique = namer(fields);
  for (const [key, value] of pairsOf(encoded)) {
    if (!SESSION_TOKEN.test(key))
      fields.set(unique(`${root}.${step(key)}`), SIGNATURE.test(key) ? PRESENT : TEXT + value);
  }
  return fields;
}

/** `undefined` unless `text` is a JSON object or array. */
export function jsonFields(text: string, root: string): Fields | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  const fields: Fields = new Map();
  const unique = namer(fields);
  const open: { readonly name: string; index: number }[] = [];
  let key = "";
  let tooDeep = 0;
  let deepStart = 0;

  const nextName = (): string => {
    const parent = open[open.length - 1];
    if (!parent) return root;
    return parent.index < 0 ? unique(`${parent.name}.${key}`) : `${parent.name}.${parent.index++}`;
  };
  const isJson = walkJson(text, {
    open(kind, start) {
      if (open.length === MOST_DEPTH) {
        if (tooDeep++ === 0) deepStart = start;
        return;
      }
      const name = nextName();
      fields.set(name, kind === "object" ? OBJECT : ARRAY);
      open.push({ name, index: kind === "object" ? -1 : 0 });
    },
    close(end) {
      if (tooDeep === 0) open.pop();
      else if (--tooDeep === 0) fields.set(nextName(), TOKEN + text.slice(deepStart, end));
    },
    key(start, end) {
      if (tooDeep === 0) key = step(jsonString(text, start, end));
    },
    value(kind, start, end) {
      if (tooDeep > 0) return;
      fields.set(nextName(), kind === "string" ? TEXT + jsonString(text, start, end) : TOKEN + text.slice(start, end));
    },
  });
  return isJson ? fields : undefined;
}

function multipartFields(body: Buffer, contentType: string): Fields | undefined {
  const parts = partsOf(body, contentType);
  if (!parts) return undefined;
  const fields: Fields = new Map();
  const unique = namer(fields);
  for (const part of parts) {
    const name = unique(`body.${step(part.name ?? "part")}`);
    if (SIGNATURE.test(part.name ?? "")) {
      fields.set(name, PRESENT);
      continue;
    }
    fields.set(name, bytesValue(part.content));
    if (part.mediaType?.endsWith("json")) {
      for (const field of bodyFields(part.content, part.mediaType, name)) fields.set(...field);
    }
    if (part.filename !== undefined) fields.set(`${name}#filename`, TEXT + part.filename);
    // A part with no type is plain text, and clients differ in whether they say so.
    fields.set(`${name}#type`, TEXT + (part.mediaType ?? "text/plain"));
  }
  return fields;
}
