import { closeSync, fstatSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { codeOf, messageOf, OfftapeError } from "../../errors.ts";
import { accidentIn } from "../../input/json-fault.ts";
import type { Recording } from "../../interaction/types.ts";
import { badFile, foreignFile, newerFile, RESTORE } from "../refusals.ts";
import type { StoreFile, StoreFormat } from "../types.ts";
import { APPLICATION_ID, Database, type Row, VERSION } from "./database.ts";
import { CALL_COLUMNS, callIn, INTERACTION_COLUMNS, interactionIn, SESSION_COLUMNS, sessionIn } from "./rows.ts";
import { writeDatabase } from "./write.ts";

const MAGIC = "SQLite format 3\0";
const HEADER_BYTES = 100;
const CALLS = `SELECT ${CALL_COLUMNS} FROM requests r`;
const INTERACTIONS = `SELECT ${INTERACTION_COLUMNS} FROM requests r JOIN outcomes o ON o.id = r.id`;

export const sqliteFormat: StoreFormat = { open: openDatabase, write: writeDatabase };

function openDatabase(path: string): StoreFile {
  checkHeader(path);
  checkNoJournal(path);
  let database: Database | undefined;
  try {
    // offtape replaces a file and never changes one, so a reader needs no locks, no side files and no right to write.
    const opened = new Database(path, "mode=ro&immutable=1");
    database = opened;
    const sessions: Row[] = opened.prepare(`SELECT ${SESSION_COLUMNS} FROM sessions ORDER BY id`).all();
    const recordings = sessions.map((row) => recordingIn(opened, row, path));
    return { recordings: new Map(recordings.map((one) => [one.info.id, one])), close: () => opened.close() };
  } catch (error) {
    database?.close();
    // When it is the library that failed to load, the file may well be sound.
    if (!database && codeOf(error) !== "ERR_SQLITE_ERROR") throw badFile(path, `cannot open it: ${messageOf(error)}`);
    throw badFile(path, `it is damaged (${messageOf(error)}). ${RESTORE}`);
  }
}

function recordingIn(database: Database, session: Row, path: string): Recording {
  const { info, firstId, count } = sessionIn(session);
  const one = database.prepare(`${INTERACTIONS} WHERE r.id = ?`);

  function read<T>(position: number, fetch: () => Row | undefined, decode: (row: Row) => T): T {
    try {
      const row = fetch();
      if (row?.[0] !== firstId + position) throw new Error("its row is missing");
      return decode(row);
    } catch (error) {
      if (!database.isOpen) {
        throw new OfftapeError("ERR_OFFTAPE_USAGE", `${path}: the store is closed. Close it only after the run.`);
      }
      const place = `interaction ${position + 1} of session "${info.id}"`;
      throw badFile(path, `${place} is damaged (${messageOf(error)}). ${RESTORE}`);
    }
  }

  function* scan<T>(select: string, decode: (row: Row) => T): Iterable<T> {
    let cursor: Iterator<Row> | undefined;
    const next = (): Row | undefined => {
      cursor ??= database.cursor(`${select} WHERE r.id >= ? ORDER BY r.id`, firstId);
      return cursor.next().value;
    };
    try {
      for (let position = 0; position < count; position++) yield read(position, next, decode);
    } finally {
      if (cursor) database.end(cursor);
    }
  }

  return {
    info,
    count,
    at: (position) => read(position, () => one.get(firstId + position), interactionIn),
    calls: () => scan(CALLS, callIn),
    interactions: () => scan(INTERACTIONS, interactionIn),
  };
}

/** Reads the header as https://sqlite.org/fileformat.html lays it out: SQLite's own errors do not tell these apart. */
function checkHeader(path: string): void {
  const header = Buffer.alloc(HEADER_BYTES);
  const descriptor = openSync(path, "r");
  const start = header.toString("latin1", 0, readSync(descriptor, header));
  const { size } = fstatSync(descriptor);
  closeSync(descriptor);

  if (size === 0 || !MAGIC.startsWith(start.slice(0, MAGIC.length))) {
    const accident = accidentIn(start);
    throw accident ? badFile(path, accident) : foreignFile(path, "it is not a SQLite file");
  }
  if (size >= HEADER_BYTES && header.readUInt32BE(68) !== APPLICATION_ID) {
    throw foreignFile(path, "it is another program's SQLite database");
  }
  if (header.readUInt32BE(60) > VERSION) throw newerFile(path, header.readUInt32BE(60), VERSION);
  const pageSize = header.readUInt16BE(16) === 1 ? 2 ** 16 : header.readUInt16BE(16);
  if (size < Math.max(HEADER_BYTES, pageSize * header.readUInt32BE(28))) {
    throw badFile(path, `it is truncated after ${size} bytes. ${RESTORE}`);
  }
}

/** offtape makes no journals. One from another program means that the file alone is not the whole database. */
function checkNoJournal(path: string): void {
  for (const suffix of ["-journal", "-wal"]) {
    if (!statSync(realpathSync(path) + suffix, { throwIfNoEntry: false })?.size) continue;
    const fix = `Close that program, or settle them with: sqlite3 ${JSON.stringify(path)} VACUUM`;
    throw badFile(path, `another program has unfinished changes to it in its ${suffix} file. ${fix}`);
  }
}
