// A secret can hide under any mix of escapes: a URL in a JSON string in a form. So that no rule need know of them,
// the escaped parts of a text are decoded into a further layer, again and again, and every rule runs on every layer.
import { BACKSLASHES, ENTITIES, type Escaping, LINE_BREAKS, PERCENTS } from "./escapes.ts";
import type { Span } from "./span.ts";

export interface Layer {
  /** Below the first layer: the decoded parts, each ended by `PART_END`. */
  readonly bytes: Buffer;
  readonly source?: { readonly layer: Layer; readonly escapings: readonly Escaping[] };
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
export function peel(bytes: Buffer, find: (layer: Layer, text: string) => Span[]): Map<Layer, Span[]> {
  const layers = new Map<Layer, Span[]>();
  let layer: Layer | undefined = { bytes };
  for (let depth = 0; layer; depth++) {
    const text = layer.bytes.toString("latin1");
    if (depth > DEEPEST) return layers.set(layer, wholeParts(text));
    layers.set(layer, find(layer, text));
    const unwrapped = below(layer, text, UNWRAPPING);
    if (unwrapped) layers.set(unwrapped, []);
    layer = below(layer, text, NESTING);
  }
  return layers;
}

/** Moves the spans of every layer to where they stand in the first. Those of outer layers come first. */
export function surface(layers: ReadonlyMap<Layer, readonly Span[]>): readonly Span[] {
  const raised = new Map(layers);
  let spans: readonly Span[] = [];
  for (const layer of [...layers.keys()].reverse()) {
    spans = raised.get(layer) ?? [];
    if (!layer.source || spans.length === 0) continue;
    const { layer: above, escapings } = layer.source;
    const size = layer.bytes.length;
    const trace = { offsets: new Int32Array(size), escapings: new Uint8Array(size) };
    decode(above.bytes, above.bytes.toString("latin1"), escapings, trace);
    const moved = spans.map((span) => raise(span, escapings, trace));
    raised.set(above, (raised.get(above) ?? []).concat(moved));
  }
  return spans;
}

function raise(span: Span, escapings: readonly Escaping[], { offsets, ...trace }: Trace): Span {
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

function below(layer: Layer, text: string, escapings: readonly Escaping[]): Layer | undefined {
  const bytes = decode(layer.bytes, text, escapings);
  return bytes && { bytes, source: { layer, escapings } };
}

function nextCue({ cue }: Escaping, text: string, from: number): number {
  cue.lastIndex = from;
  return cue.exec(text)?.index ?? text.length;
}

/** Decodes the parts of `text` that hold an escape. `bytes` is the same text, which is quicker to step through. */
function decode(bytes: Buffer, text: string, escapings: readonly Escaping[], trace?: Trace): Buffer | undefined {
  const cues = escapings.map((escaping) => nextCue(escaping, text, 0));
  if (cues.every((cue) => cue === text.length)) return undefined;
  // Each part holds an escape, which shrinks by at least the byte that ends the part.
  const output = Buffer.allocUnsafe(bytes.length);
  let size = 0;

  function decodePart(level: number, start: number, limit: number): number {
    const escaping = escapings[level] as Escaping;
    const { starts, stops } = escaping;
    let [at, written] = [start, size];
    while (at < limit) {
      const byte = bytes[at] as number;
      const found = starts[byte] ? escaping.read(text, at) : undefined;
      if (found) {
        const meaning = found[1];
        trace?.offsets.fill(at, written, written + meaning.length);
        // A decoded NUL must not pass for the end of the part.
        for (let index = 0; index < meaning.length; index++) output[written++] = meaning.charCodeAt(index) || 1;
        at += found[0];
      } else {
        if (stops[byte]) break;
        if (trace) trace.offsets[written] = at;
        output[written++] = byte;
        at++;
      }
    }
    if (trace) trace.offsets[written] = at;
    trace?.escapings.fill(level, size, written);
    output[written] = 0;
    size = written + 1;
    return at;
  }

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
      at = decodePart(level, start, to);
    }
    decodeBetween(level + 1, at, to);
  }

  decodeBetween(0, 0, text.length);
  return size * 2 < output.length ? Buffer.from(output.subarray(0, size)) : output.subarray(0, size);
}
