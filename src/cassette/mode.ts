import { existsSync } from "node:fs";
import type { Mode } from "../engine/summary.ts";
import { OfftapeError } from "../errors.ts";
import { inCi } from "../input/ci.ts";
import { suggest } from "../input/validate.ts";

/** `once` records if there is no file, and replays if there is. */
export type CassetteMode = Mode | "once";

const MODES: readonly CassetteMode[] = ["replay", "record", "once", "append", "drift", "live"];

function modeIn(given: string, source: string): CassetteMode {
  const mode = MODES.find((known) => known === given);
  if (mode) return mode;
  throw new OfftapeError("ERR_OFFTAPE_USAGE", `${source} is not valid. ${suggest(String(given), MODES)}`);
}

/** `OFFTAPE_MODE` overrides the code. In CI, the modes that record unasked only replay. */
export function resolveMode(path: string, inCode: CassetteMode = "replay"): Mode {
  const { OFFTAPE_MODE } = process.env;
  const given = modeIn(inCode, "The mode");
  const mode = OFFTAPE_MODE ? modeIn(OFFTAPE_MODE, "OFFTAPE_MODE") : given;
  if (mode !== "once" && mode !== "append") return mode;
  if (inCi()) return "replay";
  return mode === "append" ? mode : existsSync(path) ? "replay" : "record";
}
