import type { Call } from "../interaction/types.ts";
import { segmentsOf, splitUrl, stableOrigin } from "../interaction/url.ts";
import type { Difference } from "./differences.ts";
import type { LiveRequest } from "./live-request.ts";
import type { Matcher } from "./matcher.ts";

export interface Nearest {
  readonly position: number;
  readonly differences: readonly Difference[];
}

/** How far apart a difference in each part puts two requests. */
const WEIGHTS = { origin: 40, method: 12, path: 8, query: 1, bodySize: 0.1 } as const;
/** Among equals, the recording that the program would have used next is the likeliest. */
const USED_WEIGHT = 0.5;
const CASE_WEIGHT = 0.25;

const SKETCHED_SEGMENTS = 6;
/** A sketch is a hash of each part of a request, in this order: small enough to keep and quick to compare. */
const SKETCH_WEIGHTS: readonly number[] = [
  CASE_WEIGHT,
  WEIGHTS.origin,
  WEIGHTS.method,
  WEIGHTS.query,
  WEIGHTS.bodySize,
  ...Array(SKETCHED_SEGMENTS).fill(WEIGHTS.path),
];
const SKETCH_SIZE = SKETCH_WEIGHTS.length;

/** How many of the nearest sketches are compared field by field. */
const SHORTLIST = 64;

/** Gives a function that finds the recording that a missed request was most likely meant to be. */
export function nearestFinder(matcher: Matcher): (live: LiveRequest, caseId?: string) => Nearest | undefined {
  let all: ReturnType<typeof sketchAll> | undefined;
  return (live, caseId) => {
    all ??= sketchAll(matcher);
    const { sketches, isHidden } = all;
    const shown = sketchOf({ request: live.request, caseId });
    const hidden = sketchOf({ request: { ...live.request, pathDigests: live.digests() }, caseId });

    const shortlist: { position: number; distance: number }[] = [];
    for (let position = 0; position < isHidden.length; position++) {
      const wanted = isHidden[position] ? hidden : shown;
      const distance = SKETCH_WEIGHTS.reduce(
        (sum, weight, at) => (sketches[position * SKETCH_SIZE + at] === wanted[at] ? sum : sum + weight),
        matcher.isUsed(position) ? USED_WEIGHT : 0,
      );
      if (distance >= (shortlist[SHORTLIST - 1]?.distance ?? Infinity)) continue;
      shortlist.push({ position, distance });
      shortlist.sort((a, b) => a.distance - b.distance).splice(SHORTLIST);
    }
    const compared = shortlist.map(({ position }) => {
      const differences = matcher.differences(position, live);
      const used = matcher.isUsed(position) ? USED_WEIGHT : 0;
      return { position, differences, distance: fieldDistance(differences) + used };
    });
    return compared.sort((a, b) => a.distance - b.distance)[0];
  };
}

function sketchAll({ recording }: Matcher): { sketches: Int32Array; isHidden: Uint8Array } {
  const sketches = new Int32Array(recording.count * SKETCH_SIZE);
  const isHidden = new Uint8Array(recording.count);
  let position = 0;
  for (const call of recording.calls()) {
    sketches.set(sketchOf(call), position * SKETCH_SIZE);
    isHidden[position++] = Number(call.request.pathDigests !== undefined);
  }
  return { sketches, isHidden };
}

function sketchOf({ request, caseId = "" }: Call): number[] {
  const { origin, path, query } = splitUrl(request.url);
  const segments = request.pathDigests ?? segmentsOf(path);
  const parts = [caseId, stableOrigin(origin), request.method, query, String(request.body.length)];
  for (let at = 0; at < SKETCHED_SEGMENTS - 1; at++) parts.push(segments[at] ?? "/");
  return [...parts, segments.slice(SKETCHED_SEGMENTS - 1).join("/")].map(roughHash);
}

function roughHash(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}

/** However many fields of a query or a body differ, the same endpoint is nearer than another. */
function fieldDistance(differences: readonly Difference[]): number {
  const parts = differences.map(({ field }) => field.split(".")[0]);
  const count = (part: string): number => parts.filter((other) => other === part).length;
  const endpoint = (["origin", "method", "path"] as const).map((part) => [count(part), WEIGHTS[part]] as const);
  const others = endpoint.reduce((left, [number]) => left - number, parts.length);
  return endpoint.reduce(
    (sum, [number, weight]) => sum + number * weight,
    ((WEIGHTS.path - 1) * others) / (others + 4),
  );
}
