// The words for a call, shared by the terminal and the page. Nothing here may need Node.
import type { Header } from "../interaction/types.ts";
import type { PageSession, RequestView, Row } from "./types.ts";

export function sizeLabel(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_950 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function timeLabel(ms: number): string {
  return ms < 999.5 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

/** "200", "ENOTFOUND", "200 ECONNRESET", "200 open" or "no answer". */
export function statusLabel({ status, error, open }: Row): string {
  if (status === undefined) return error?.code ?? "no answer";
  const end = error?.code ?? (open && "open");
  return end ? `${status} ${end}` : String(status);
}

export function isFailure({ status, error }: Row): boolean {
  return status === undefined || status >= 400 || error !== undefined;
}

/** How a call ended, unless it ended as usual. */
export function endingOf({ status, error, open }: Row): string | undefined {
  if (error) return `${status === undefined ? "Failed with" : "Cut off by"} ${error.code}: ${error.message}`;
  if (!open) return undefined;
  return `${status === undefined ? "No answer had come" : "Still open"} when the client hung up or the run ended.`;
}

/** What a stored request holds besides its headers and body. */
export function factsOf({ credentials = {}, pathDigests, unknown }: RequestView): Header[] {
  const facts = Object.entries(credentials).map(([name, value]): Header => [`credential ${name}`, value]);
  if (pathDigests) facts.push(["path digests", pathDigests.join(" / ")]);
  if (unknown) facts.push(["not imported", unknown.join(", ")]);
  return facts;
}

export function recordedLabel({ recordedAt, status }: Pick<PageSession, "recordedAt" | "status">): string {
  const date = recordedAt ? `recorded ${recordedAt.replace(/T(\d\d:\d\d):[\d.]+Z$/, " $1 UTC")}` : "undated";
  return status === "failed" ? `${date}, from a failed run` : date;
}
