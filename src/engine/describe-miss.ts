import type { Miss } from "./summary.ts";

const MOST_DIFFERENCES = 8;

/** A miss in words: a headline, then indented lines. Both the client's 424 and the reports say this. */
export function describeMiss({ method, url, reason, count, nearest, differences, fixes, cause }: Miss): string[] {
  const lines = [`miss: ${method} ${url}${count > 1 ? ` (${count} times)` : ""}`, `  ${reason}`];
  if (nearest && cause !== "used-up")
    lines.push(`  nearest recording: #${nearest.number} ${nearest.method} ${nearest.url}`);
  for (const { field, recorded = "nothing", live = "nothing" } of differences.slice(0, MOST_DIFFERENCES)) {
    lines.push(`    ${field}: recorded ${recorded}, now ${live}`);
  }
  if (differences.length > MOST_DIFFERENCES) lines.push(`    and ${differences.length - MOST_DIFFERENCES} more fields`);
  return [...lines, ...fixes.map((fix) => `  ${fix}`)];
}
