// A secret can hide under any mix of escapes: a URL in a JSON string in a form. So that no rule need know of them,
// the escaped parts of a text are decoded into a further layer, again and again, and every rule runs on every layer.
import { decodeParts } from "./decode.ts";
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

/** Outermost first. */
const NESTING = [BACKSLASHES, ENTITIES, PERCENTS];
const UNWRAPPING = [LINE_BREAKS];
/** By the place of the low byte. */
const UTF16 = [/^(?:\xff\xfe|(?:[\s -~]\0){4})/, /^(?:\xfe\xff|(?:\0[\s -~]){4})/];

/** Keeps the work linear. What is still escaped this far down is removed unread. */
const DEEPEST = 32;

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
    if (depth === 0) add(joinedLayer(layer, text) ?? narrowedLayer(layer, text), 1);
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

function wholeParts(text: string): Span[] {
  const rule = "escaped too deeply to read";
  return Array.from(text.matchAll(/[^\0]+/g), ({ 0: part, index }) => {
    return { start: index, end: index + part.length, rule, value: "", wildcard: true };
  });
}

function decodedLayer(layer: Layer, text: string, escapings: readonly Escaping[]): Layer | undefined {
  const parts = decodeParts(layer.bytes, text, escapings);
  return parts && { bytes: parts.bytes, found: NO_SPANS, source: { layer, raise: (spans) => parts.raise(spans) } };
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

/** The ASCII of a UTF-16 text, which is known by its byte order mark or its first characters. */
function narrowedLayer(layer: Layer, text: string): Layer | undefined {
  const low = UTF16.findIndex((start) => start.test(text));
  if (low < 0) return undefined;
  const wide = layer.bytes;
  const bytes = Buffer.alloc(wide.length >> 1, "?");
  for (let at = 0; at < bytes.length; at++) if (wide[2 * at + 1 - low] === 0) bytes[at] = wide[2 * at + low] as number;
  const raise = (spans: readonly Span[]): Span[] =>
    spans.map(({ start, end, value, rule }) => ({ start: 2 * start, end: 2 * end, value, rule, wildcard: true }));
  return { bytes, found: NO_SPANS, source: { layer, raise } };
}
