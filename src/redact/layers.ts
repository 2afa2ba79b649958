// A secret can hide under any mix of escapes: a URL in a JSON string in a form. So that no rule need know of them,
// the escaped parts of a text are decoded into a further layer, again and again, and every rule runs on every layer.
import { joinDeltas, splitAmong } from "./deltas.ts";
import { BACKSLASHES, ENTITIES, type Escaping, LINE_BREAKS, PERCENTS } from "./escapes.ts";
import { NO_SPANS, type Span } from "./span.ts";

export interface Layer {
  /** Below the first layer: the decoded parts, each ended by `PART_END`. */
  readonly bytes: Buffer;
  readonly source: Source | undefined;
  /** What was found in it when it was peeled. */
  found: readonly Span[];
}

interface Source {
  readonly layer: Layer;
  /** Moves spans to where they stand in `layer`. */
  raise(spans: readonly Span[]): Span[];
}

export const PART_END = "\0";

/** Outermost first: where one applies, the later ones wait for the next layer. */
const NESTING = [BACKSLASHES, ENTITIES, PERCENTS];
const UNWRAPPING = [LINE_BREAKS];

/** Keeps the work linear. What is still escaped this far down is removed unread. */
const DEEPEST = 32;

/** Where each byte of a layer came from. */
interface Trace {
  readonly offsets: Int32Array;
  /** The index of its escaping. */
  readonly escapings: Uint8Array;
}

/**
 * Gives the layers of `bytes`, outermost first, each with what `find` found in it. Layers that only join the lines
 * of base64 are not given to `find`, since they join other lines too.
 */
export function peel(bytes: Buffer, find: (layer: Layer, text: string) => readonly Span[]): Layer[] {
  const layers: Layer[] = [];
  const add = (layer: Layer | undefined, depth: number): void => {
    if (!layer) return;
    layers.push(layer);
    const text = layer.bytes.toString("latin1");
    layer.found = depth > DEEPEST ? wholeParts(text) : find(layer, text);
    if (depth > DEEPEST) return;
    const unwrapped = decodedLayer(layer, text, UNWRAPPING);
    if (unwrapped) layers.push(unwrapped);
    add(decodedLayer(layer, text, NESTING), depth + 1);
    if (depth === 0) add(joinedLayer(layer, text), 1);
  };
  add({ bytes, source: undefined, found: NO_SPANS }, 0);
  return layers;
}

/** The spans of every layer, moved to where they stand in the first. Those of outer layers come first. */
export function surface(layers: readonly Layer[], spansIn: (layer: Layer) => readonly Span[]): readonly Span[] {
  if (layers.length === 1) return spansIn(layers[0] as Layer);
  const fromBelow = new Map<Layer, readonly Span[]>();
  let spans = NO_SPANS;
  for (const layer of layers.toReversed()) {
    spans = spansIn(layer).concat(fromBelow.get(layer) ?? NO_SPANS);
    if (!layer.source || spans.length === 0) continue;
    const above = layer.source.layer;
    fromBelow.set(above, (fromBelow.get(above) ?? NO_SPANS).concat(layer.source.raise(spans)));
  }
  return spans;
}

function traced(span: Span, escapings: readonly Escaping[], { offsets, ...trace }: Trace): Span {
  const escaping = escapings[trace.escapings[span.start] as number] as Escaping;
  const end = escaping === LINE_BREAKS ? (offsets[span.end - 1] as number) + 1 : (offsets[span.end] as number);
  return { ...span, start: offsets[span.start] as number, end, quote: span.quote && escaping.write(span.quote) };
}

function wholeParts(text: string): Span[] {
  const rule = "escaped too deeply to read";
  return Array.from(text.matchAll(/[^\0]+/g), ({ 0: part, index }) => {
    return { start: index, end: index + part.length, rule, value: "", wildcard: true };
  });
}

function decodedLayer(layer: Layer, text: string, escapings: readonly Escaping[]): Layer | undefined {
  const bytes = decode(layer.bytes, text, escapings);
  return bytes && { bytes, found: NO_SPANS, source: { layer, raise: raiser(layer.bytes, bytes.length, escapings) } };
}

/** Few layers hold a secret, so where their bytes came from is worked out only then, by decoding again. */
function raiser(above: Buffer, size: number, escapings: readonly Escaping[]): Source["raise"] {
  return (spans) => {
    const trace = { offsets: new Int32Array(size), escapings: new Uint8Array(size) };
    decode(above, above.toString("latin1"), escapings, trace);
    return spans.map((span) => traced(span, escapings, trace));
  };
}

function joinedLayer(layer: Layer, text: string): Layer | undefined {
  const { bytes, deltas = [] } = joinDeltas(text) ?? {};
  return (
    bytes && {
      bytes,
      found: NO_SPANS,
      source: { layer, raise: (spans) => spans.flatMap((span) => splitAmong(deltas, span)) },
    }
  );
}

function nextCue(escaping: Escaping, text: string, from: number): number {
  for (let at = text.indexOf(escaping.lead, from); at >= 0; at = text.indexOf(escaping.lead, at + 1)) {
    if (escaping.read(text, at)) return at;
  }
  return text.length;
}

/** Decodes the parts of `text` that hold an escape. `bytes` is the same text, which is quicker to step through. */
function decode(bytes: Buffer, text: string, escapings: readonly Escaping[], trace?: Trace): Buffer | undefined {
  if (!escapings.some((escaping) => nextCue(escaping, text, 0) < text.length)) return undefined;
  const cues = escapings.map(() => -1);
  // Each part holds an escape, which shrinks by at least the byte that ends the part.
  const output = { bytes: Buffer.allocUnsafe(bytes.length), size: 0, offsets: trace?.offsets };

  function decodeBetween(level: number, from: number, to: number): void {
    const escaping = escapings[level];
    if (!escaping) return;
    let at = from;
    for (;;) {
      if ((cues[level] as number) < at) cues[level] = nextCue(escaping, text, at);
      let start = cues[level] as number;
      if (start >= to) break;
      while (start > at && !escaping.stops[bytes[start - 1] as number]) start--;
      decodeBetween(level + 1, at, start);
      const partStart = output.size;
      at = decodePart(bytes, text, escaping, start, to, output);
      trace?.escapings.fill(level, partStart, output.size);
    }
    decodeBetween(level + 1, at, to);
  }

  decodeBetween(0, 0, text.length);
  const decoded = output.bytes.subarray(0, output.size);
  return output.size * 2 < bytes.length ? Buffer.from(decoded) : decoded;
}

interface Output {
  readonly bytes: Buffer;
  readonly offsets: Int32Array | undefined;
  size: number;
}

/** Returns where the part ended. */
function decodePart(
  bytes: Buffer,
  text: string,
  escaping: Escaping,
  start: number,
  limit: number,
  output: Output,
): number {
  const { starts, stops } = escaping;
  const { bytes: decoded, offsets } = output;
  let at = start;
  let size = output.size;
  while (at < limit) {
    const byte = bytes[at] as number;
    const found = starts[byte] === 1 ? escaping.read(text, at) : undefined;
    if (found === undefined) {
      if (stops[byte] === 1) break;
      if (offsets !== undefined) offsets[size] = at;
      decoded[size++] = byte;
      at++;
      continue;
    }
    const meaning = found[1];
    for (let index = 0; index < meaning.length; index++) {
      if (offsets !== undefined) offsets[size] = at;
      // A decoded NUL must not pass for the end of the part.
      decoded[size++] = meaning.charCodeAt(index) || 1;
    }
    at += found[0];
  }
  if (offsets !== undefined) offsets[size] = at;
  decoded[size] = 0;
  output.size = size + 1;
  return at;
}
