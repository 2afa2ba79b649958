import { readFileSync } from "node:fs";
import { codeOf, messageOf, OfftapeError } from "../errors.ts";
import { accidentIn, jsonFaultIn } from "./json-fault.ts";

/** The text of a file that a user wrote, without its BOM. `what` names its role, as in "suite". */
export function readText(path: string, what: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === "ENOENT") {
      throw new OfftapeError("ERR_OFFTAPE_NO_FILE", `${path}: no such ${what} file. Check the path.`);
    }
    const isEncoding = codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA";
    const cause = isEncoding ? "it is not UTF-8 text. Save it as UTF-8." : messageOf(error);
    throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: cannot read the ${what}: ${cause}`, { cause: error });
  }
}

export function readJson(path: string, what: string): unknown {
  return parseJson(readText(path, what), path);
}

export function parseJson(text: string, path: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: ${accidentIn(text) ?? jsonFaultIn(text)}`);
  }
}
