// Tells what a file is meant to be, even when it is too damaged to open.
import { closeSync, openSync, readSync } from "node:fs";
import { extname } from "node:path";
import { readJson } from "../input/read.ts";
import { recorderOf } from "../store/refusals.ts";
import { APPLICATION_ID } from "../store/sqlite/database.ts";

const START_BYTES = 65_536;
const APPLICATION_ID_OFFSET = 68;

interface Outline {
  readonly version?: unknown;
  readonly interactions?: { readonly request?: { readonly url?: unknown } }[];
  readonly sessions?: { readonly interactions?: unknown }[];
}

export function isPageOrEmpty(path: string): boolean {
  return /^\s*(<|$)/.test(startOf(path).toString());
}

/**
 * For a file that the store refused: whether it is plainly another program's. One that has lost too much to tell, such
 * as an empty file or a Git LFS pointer, is not.
 */
export function isForeign(path: string): boolean {
  let start: Buffer;
  try {
    start = startOf(path);
  } catch {
    return false;
  }
  // Without its zero bytes, a cassette that was saved as UTF-16 reads like any other.
  const text = start.toString("latin1").replaceAll("\0", "");
  if (/^(\s*$|version https:\/\/git-lfs)/.test(text)) return false;
  return extname(path).toLowerCase() === ".json" ? isForeignJson(path, text) : isForeignDatabase(start);
}

function isForeignJson(path: string, start: string): boolean {
  let document: Outline | null;
  try {
    document = readJson(path, "cassette") as Outline | null;
  } catch {
    const hasOurKeys = /"version"\s*:\s*\d/.test(start) && /"(interactions|recordedAt|salt)"\s*:/.test(start);
    const isStub = /^\s*\{[^{}]{0,60}$/.test(start);
    return !(hasOurKeys || isStub || /"interactions"\s*:\s*\[[\s\S]*"url"/.test(start));
  }
  const { version, interactions, sessions } = document ?? {};
  const hasOurKeys = typeof version === "number" && (interactions ?? sessions?.[0]?.interactions) !== undefined;
  return recorderOf(document) !== undefined || !(hasOurKeys || interactions?.[0]?.request?.url);
}

function isForeignDatabase(start: Buffer): boolean {
  if (start.length < APPLICATION_ID_OFFSET + 4) return !start.toString().startsWith("SQLite");
  // The first page also spells out the tables, which may outlast a damaged header.
  return start.readUInt32BE(APPLICATION_ID_OFFSET) !== APPLICATION_ID && !start.includes("secret_variables TEXT");
}

function startOf(path: string): Buffer {
  const start = Buffer.alloc(START_BYTES);
  const descriptor = openSync(path, "r");
  try {
    return start.subarray(0, readSync(descriptor, start));
  } finally {
    closeSync(descriptor);
  }
}
