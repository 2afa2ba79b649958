import { existsSync } from "node:fs";
import * as v from "valibot";
import type { Mode } from "../engine/summary.ts";
import { inCi } from "../input/ci.ts";
import { validate } from "../input/validate.ts";

/** `once` records if there is no file, and replays if there is. */
export type CassetteMode = Mode | "once";

const modeSchema = v.picklist(["replay", "record", "once", "append", "drift", "live"]);

/** `OFFTAPE_MODE` overrides the code. In CI, the modes that record unasked only replay. */
export function resolveMode(path: string, inCode: CassetteMode = "replay"): Mode {
  const { OFFTAPE_MODE } = process.env;
  const given = validate(modeSchema, inCode, { name: "The mode", code: "ERR_OFFTAPE_USAGE" });
  const mode = OFFTAPE_MODE
    ? validate(modeSchema, OFFTAPE_MODE, { name: "OFFTAPE_MODE", code: "ERR_OFFTAPE_USAGE" })
    : given;
  if (mode !== "once" && mode !== "append") return mode;
  if (inCi()) return "replay";
  return mode === "append" ? mode : existsSync(path) ? "replay" : "record";
}
