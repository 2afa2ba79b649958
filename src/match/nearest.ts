import type { Call } from "../interaction/types.ts";
import { segmentsOf, splitUrl, stableOrigin } from "../interaction/url.ts";
import type { Difference } from "./differences.ts";
import type { LiveRequest } from "./live-request.ts";
import type { Matcher } from "./matcher.ts";

export interface Nearest {
  readonly position: number;
  readonly differences: readonly Difference[];
}

/** Just enough of a request to rank it cheaply. */
interface Sketch {
  readonly method: string;
  readonly origin: string;
  readonly segments: readonly string[];
  readonly isHidden: boolean;
  readonly query: string;
  readonly bodySize: number;
  readonly caseId?: string;
}

/** How many of the best sketches are compared field by field. */
const SHORTLIST = 64;
const WEIGHTS: Readonly<Record<string, number>> = { origin: 40, method: 12, path: 8 };

/** Gives a function that finds the recording that a missed request was most likely meant to be. */
export function nearestFinder(matcher: Matcher): (live: LiveRequest, caseId?: string) => Nearest | undefined {
  let sketches: Sketch[] | undefined;
  return (live, caseId) => {
    sketches ??= Array.from(matcher.recording.calls(), sketchOf);
    const wanted = sketchOf({ request: live.request, caseId });
    // Among equals, the recording that the program would have used next is the likeliest.
    const lateness = (position: number, { caseId: recordedIn }: Sketch): number =>
      (matcher.isUsed(position) ? 0.5 : 0) + (recordedIn === caseId ? 0 : 0.25);

    const shortlist: { position: number; distance: number; late: number }[] = [];
    for (const [position, sketch] of sketches.entries()) {
      const late = lateness(position, sketch);
      const distance = roughDistance(sketch, wanted, live) + late;
      if (distance >= (shortlist[SHORTLIST - 1]?.distance ?? Infinity)) continue;
      shortlist.push({ position, distance, late });
      shortlist.sort((a, b) => a.distance - b.distance).splice(SHORTLIST);
    }
    const compared = shortlist.map(({ position, late }) => {
      const differences = matcher.differences(position, live);
      return { position, differences, distance: fineDistance(differences) + late };
    });
    return compared.sort((a, b) => a.distance - b.distance)[0];
  };
}

function sketchOf({ request, caseId }: Call): Sketch {
  const { origin, path, query } = splitUrl(request.url);
  return {
    method: request.method,
    origin: stableOrigin(origin),
    segments: request.pathDigests ?? segmentsOf(path),
    isHidden: request.pathDigests !== undefined,
    query,
    bodySize: request.body.length,
    caseId,
  };
}

function roughDistance(recorded: Sketch, wanted: Sketch, live: LiveRequest): number {
  const segments = recorded.isHidden ? live.digests() : wanted.segments;
  let distance = 0;
  for (let at = Math.max(segments.length, recorded.segments.length) - 1; at >= 0; at--) {
    if (segments[at] !== recorded.segments[at]) distance += weightOf("path");
  }
  if (recorded.origin !== wanted.origin) distance += weightOf("origin");
  if (recorded.method !== wanted.method) distance += weightOf("method");
  if (recorded.query !== wanted.query) distance += 1;
  return recorded.bodySize === wanted.bodySize ? distance : distance + 0.1;
}

/** However many fields of a body differ, the same endpoint is nearer than another. */
function fineDistance(differences: readonly Difference[]): number {
  const weights = differences.map(({ field }) => weightOf(field.split(".")[0] as string));
  const minor = weights.filter((weight) => weight === 0).length;
  return weights.reduce((sum, weight) => sum + weight, (7 * minor) / (minor + 4));
}

const weightOf = (part: string): number => WEIGHTS[part] ?? 0;
