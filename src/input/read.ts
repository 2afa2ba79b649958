import { readFileSync } from "node:fs";
import { codeOf, messageOf, OfftapeError } from "../errors.ts";
import { checkExtent } from "./extent.ts";
import { accidentIn, jsonFaultIn, repeatedKeyIn } from "./json-fault.ts";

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

/** For a file that people edit, in which the second of two equal keys would silently undo the first. */
export function readJson(path: string, what: string): unknown {
  const text = readText(path, what);
  const document = parseJson(text, path);
  const repeat = repeatedKeyIn(text);
  if (repeat) throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: ${repeat}`);
  return document;
}

export function parseJson(text: string, path: string): unknown {
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch {
    throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: ${accidentIn(text) ?? jsonFaultIn(text)}`);
  }
  checkExtent(document, text, path);
  return document;
}
