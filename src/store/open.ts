import { existsSync } from "node:fs";
import { extname } from "node:path";
import { OfftapeError } from "../errors.ts";
import type { Recording } from "../interaction/types.ts";
import { cassetteFormat } from "./cassette/format.ts";
import { FileStore } from "./file-store.ts";
import { sqliteFormat } from "./sqlite/format.ts";
import type { SessionStore, StoreFormat, StoreOptions } from "./types.ts";

const FORMATS: Readonly<Record<string, StoreFormat>> = {
  ".json": cassetteFormat,
  ".db": sqliteFormat,
  ".sqlite": sqliteFormat,
  ".sqlite3": sqliteFormat,
};

/** A SQLite file of sessions, whatever its extension. */
export function createSqliteSessionStore(options: StoreOptions): SessionStore {
  return new FileStore(sqliteFormat, options);
}

/** A JSON cassette, whatever its extension. */
export function createJsonSessionStore(options: StoreOptions): SessionStore {
  return new FileStore(cassetteFormat, options);
}

export function isStorePath(path: string): boolean {
  return extname(path).toLowerCase() in FORMATS;
}

/** The store that the path's extension stands for. */
export function openStore(options: StoreOptions): FileStore {
  const extension = extname(options.path).toLowerCase();
  const format = FORMATS[extension];
  if (format) return new FileStore(format, options);
  const fix = /^\.(ya?ml|har)$/.test(extension)
    ? "Import another recorder's file with `offtape convert IN OUT`."
    : "Give the path of such a file.";
  const message = `${options.path}: a recording's name ends in .json (a cassette), or .db or .sqlite (SQLite). ${fix}`;
  throw new OfftapeError("ERR_OFFTAPE_USAGE", message);
}

/** The session, or an error that says what is there instead. */
export function requireRecording(store: SessionStore, sessionId: string): Recording {
  const recording = store.read(sessionId);
  if (recording) return recording;
  const others = store.sessionIds().map((id) => JSON.stringify(id));
  const cause =
    others.length > 0
      ? `it has no session "${sessionId}", only ${others.join(", ")}. Choose one with --session-id, or record it.`
      : existsSync(store.path)
        ? "the file is empty. Record it first."
        : "no such file. Check the path, or record it first.";
  throw new OfftapeError("ERR_OFFTAPE_NO_FILE", `${store.path}: ${cause}`);
}
