import type { DriftFinding } from "../drift/drift.ts";
import type { Miss, RecordedCall, Summary } from "../engine/summary.ts";
import { OfftapeError } from "../errors.ts";
import { formatSummary } from "../report/summary.ts";
import { plain } from "../report/terminal.ts";

/** Why a cassette's run failed. If the callback threw too, its error is the `cause`. */
export class CassetteError extends OfftapeError {
  override readonly name: string = "CassetteError";
  readonly misses: readonly Miss[];
  readonly unused: readonly RecordedCall[];
  readonly drift: readonly DriftFinding[];

  constructor(headline: string, summary: Summary, options?: ErrorOptions) {
    const code = summary.misses.length > 0 ? "ERR_OFFTAPE_MISS" : "ERR_OFFTAPE_FAILED";
    super(code, `${headline}\n${formatSummary(summary, plain)}`, options);
    this.misses = summary.misses;
    this.unused = summary.unused;
    this.drift = summary.drift;
    // The message says all of this, and test runners would print it again.
    for (const name of ["misses", "unused", "drift"]) Object.defineProperty(this, name, { enumerable: false });
  }
}
