import { constants, isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { messageOf, OfftapeError } from "../../errors.ts";
import { readJson } from "../../input/read.ts";
import { validate } from "../../input/validate.ts";
import { recordingOf } from "../../interaction/recording.ts";
import type { Recording } from "../../interaction/types.ts";
import { badFile, foreignFile, newerFile, recorderOf } from "../refusals.ts";
import { writePieces } from "../replace.ts";
import { newSalt } from "../salt.ts";
import { DEFAULT_SESSION, type StoreFile, type StoreFormat } from "../types.ts";
import { interactionOf } from "./read.ts";
import { cassetteSchema, VERSION, type WrittenSession } from "./schema.ts";
import { type SplitCassette, splitCassette } from "./split.ts";
import { cassetteText } from "./write.ts";

/** Any JSON tool must be able to hold a cassette in one string. */
const MAX_BYTES = constants.MAX_STRING_LENGTH;
const BOM = Buffer.from("\ufeff");
const FIX = "Correct it, or delete it and record again.";

export const cassetteFormat: StoreFormat = { open: openCassette, write: writeCassette };

function openCassette(path: string): StoreFile {
  if (statSync(path).size > MAX_BYTES) throw tooLarge(path);
  const { document, bodies } = parseCassette(path);
  checkIsOurs(document, path);
  const { sessions = [], interactions, ...top } = validate(cassetteSchema, document, { name: path, fix: FIX });

  const recordings = new Map<string, Recording>();
  const add = (session: WrittenSession, place: string): void => {
    if (recordings.has(session.id)) throw badFile(path, `it has two sessions called "${session.id}". Rename one.`);
    recordings.set(session.id, recordingIn(session, bodies, `${path} is not valid:\n  ${place}`));
  };
  if (interactions) add({ ...top, id: DEFAULT_SESSION, interactions }, "interactions");
  for (const [at, session] of sessions.entries()) add(session, `sessions[${at}].interactions`);
  return { recordings, schema: top.$schema, close: () => {} };
}

function parseCassette(path: string): SplitCassette {
  const file = readFileSync(path);
  try {
    if (isUtf8(file)) return splitCassette(BOM.equals(file.subarray(0, BOM.length)) ? file.subarray(BOM.length) : file);
  } catch {
    // The usual reader says where and why.
  }
  readJson(path, "cassette");
  throw badFile(path, "it changed while it was being read. Try again.");
}

function checkIsOurs(document: unknown, path: string): void {
  const recorder = recorderOf(document);
  if (recorder) {
    const fix = `Import it with: offtape convert ${JSON.stringify(path)} NEW.json`;
    throw badFile(path, `it is a ${recorder} recording, not an offtape cassette. ${fix}`);
  }
  const { version, interactions, sessions } = (document ?? {}) as Record<string, unknown>;
  if (interactions === undefined && sessions === undefined) {
    throw foreignFile(path, 'it is not an offtape cassette, which has "version" and "interactions"');
  }
  if (typeof version === "number" && version > VERSION) throw newerFile(path, version, VERSION);
}

function recordingIn(written: WrittenSession, bodies: readonly Buffer[], place: string): Recording {
  const { id, status = "completed", recordedAt, salt = newSalt(), secretVariables = {}, addresses = {} } = written;
  const interactions = written.interactions.map((interaction, at) => {
    try {
      return interactionOf(interaction, bodies);
    } catch (error) {
      throw new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${place}[${at}]${messageOf(error)}\n${FIX}`);
    }
  });
  return recordingOf({ id, status, ...(recordedAt && { recordedAt }), salt, secretVariables, addresses, interactions });
}

function writeCassette(draft: string, recordings: readonly Recording[], path: string, previous?: StoreFile): void {
  function* withinLimit(): Iterable<string> {
    let size = 0;
    for (const piece of cassetteText(recordings, previous?.schema)) {
      size += Buffer.byteLength(piece);
      if (size > MAX_BYTES) throw tooLarge(path);
      yield piece;
    }
  }
  try {
    writePieces(draft, withinLimit());
  } catch (error) {
    // One interaction alone was too long for a string.
    throw error instanceof RangeError ? tooLarge(path) : error;
  }
}

function tooLarge(path: string): OfftapeError {
  const limit = `${Math.round(MAX_BYTES / 2 ** 20)} MiB`;
  const message = `${path}: a JSON cassette holds at most ${limit}. Record to a SQLite file, whose name ends in .db.`;
  return new OfftapeError("ERR_OFFTAPE_LIMIT", message);
}
