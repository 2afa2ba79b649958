import { pathToFileURL } from "node:url";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";

export type Row = readonly unknown[];

/** "OFTP". */
export const APPLICATION_ID = 0x4f465450;
export const VERSION = 1;

/** Requests have a table of their own so that indexing them for a replay never reads the pages of response bodies. */
export const TABLES = `
CREATE TABLE file.sessions (
  id TEXT PRIMARY KEY,
  status TEXT NOT NULL,           -- completed or failed
  recorded_at TEXT,
  first_id INTEGER NOT NULL,      -- its interactions have the ids from here on
  count INTEGER NOT NULL,
  salt TEXT NOT NULL,
  secret_variables TEXT NOT NULL, -- JSON
  addresses TEXT NOT NULL         -- JSON
);
CREATE TABLE file.requests (
  id INTEGER PRIMARY KEY,
  case_id TEXT,
  start_ms REAL NOT NULL,
  method TEXT NOT NULL,
  url TEXT NOT NULL,
  headers TEXT NOT NULL,          -- JSON pairs
  details TEXT,                   -- JSON: path digests, credentials
  body                            -- text, a blob, or null when empty
);
CREATE TABLE file.outcomes (
  id INTEGER PRIMARY KEY,         -- of the request
  kind TEXT NOT NULL,             -- response, error or unanswered
  at_ms REAL,
  status INTEGER,
  headers TEXT,                   -- JSON pairs
  details TEXT,                   -- JSON: chunks, frames, trailers, the error
  body                            -- decoded: text, a blob, or null when empty
);
CREATE VIEW file.interactions AS
SELECT s.id AS session, r.id - s.first_id + 1 AS number, r.case_id, r.method, r.url, o.kind, o.status,
  r.headers AS request_headers, r.body AS request_body, o.headers AS response_headers, o.body AS response_body
FROM sessions s
JOIN requests r ON r.id >= s.first_id AND r.id < s.first_id + s.count
JOIN outcomes o ON o.id = r.id;
`;

/**
 * A SQLite file, under the schema name `file`. It is attached to an empty database because the library cannot finalise
 * a statement, so closing a connection leaves its own file open until a garbage collection. Detaching closes it at once.
 */
export class Database {
  readonly #connection: DatabaseSyncInstance;
  readonly #cursors = new Set<Iterator<Row>>();

  /** `parameters` are those of a SQLite URI. */
  constructor(path: string, parameters: string) {
    // Loaded here, so that a run with a cassette never pays for it.
    const { DatabaseSync } = require("@photostructure/sqlite") as typeof import("@photostructure/sqlite");
    this.#connection = new DatabaseSync(":memory:", { returnArrays: true });
    this.prepare("ATTACH ? AS file").run(`${pathToFileURL(path).href}?${parameters}`);
  }

  get isOpen(): boolean {
    return this.#connection.isOpen;
  }

  exec(sql: string): void {
    this.#connection.exec(sql);
  }

  prepare(sql: string): StatementSyncInstance {
    return this.#connection.prepare(sql);
  }

  /** Rows one at a time. `close` ends any cursor that has not been given to `end`. */
  cursor(sql: string, ...values: unknown[]): Iterator<Row> {
    const cursor = this.prepare(sql).iterate(...values);
    this.#cursors.add(cursor);
    return cursor;
  }

  end(cursor: Iterator<Row>): void {
    if (this.#cursors.delete(cursor)) cursor.return?.();
  }

  close(): void {
    for (const cursor of this.#cursors) this.end(cursor);
    if (this.#connection.isTransaction) this.exec("ROLLBACK");
    this.exec("DETACH file");
    this.#connection.close();
  }
}
