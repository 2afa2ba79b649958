import * as v from "valibot";
import { content, type Exchange, entriesAt, headerList, type ImportSource, numeric } from "../importer.ts";

const UNIT_MS: Readonly<Record<string, number>> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };

const interaction = v.object({
  request: v.object({ method: v.string(), url: v.string(), headers: headerList, body: content }),
  response: v.object({
    code: numeric,
    status: v.nullish(v.string(), ""),
    headers: headerList,
    trailer: headerList,
    body: content,
    duration: v.nullish(v.union([v.string(), v.number()]), ""),
  }),
});

export function* importGoVcr(document: unknown, source: ImportSource): Iterable<Exchange> {
  for (const { request, response } of entriesAt("interactions", interaction, document, source)) {
    const { code: status, headers, body, trailer: trailers } = response;
    const statusText = response.status.replace(/^\d+ ?/, "");
    const atMs = millisecondsIn(String(response.duration));
    yield { ...request, outcome: { kind: "response", status, statusText, headers, body, trailers, atMs } };
  }
}

/** Go writes a duration as in `1m2.5s`. */
function millisecondsIn(duration: string): number {
  const parts = [...duration.matchAll(/(\d{1,12}(?:\.\d{1,12})?)([a-zµ]+)/g)];
  return parts.reduce((sum, [, count, unit = ""]) => sum + (Number(count) * (UNIT_MS[unit] ?? 0) || 0), 0);
}
