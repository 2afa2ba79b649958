import type { DatabaseSyncInstance, DatabaseSyncOptions } from "@photostructure/sqlite";

export type Database = DatabaseSyncInstance;

/** "OFTP". */
export const APPLICATION_ID = 0x4f465450;
export const VERSION = 1;

/** Requests have a table of their own so that indexing them for a replay never reads the pages of response bodies. */
export const TABLES = `
CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  status TEXT NOT NULL,           -- completed or failed
  recorded_at TEXT,
  first_id INTEGER NOT NULL,      -- its interactions have the ids from here on
  count INTEGER NOT NULL,
  salt TEXT NOT NULL,
  secret_variables TEXT NOT NULL, -- JSON
  addresses TEXT NOT NULL         -- JSON
);
CREATE TABLE requests (
  id INTEGER PRIMARY KEY,
  case_id TEXT,
  start_ms REAL NOT NULL,
  method TEXT NOT NULL,
  url TEXT NOT NULL,
  headers TEXT NOT NULL,          -- JSON pairs
  details TEXT,                   -- JSON: path digests, credentials
  body                            -- text, a blob, or null when empty
);
CREATE TABLE outcomes (
  id INTEGER PRIMARY KEY,         -- of the request
  kind TEXT NOT NULL,             -- response, error or unanswered
  at_ms REAL,
  status INTEGER,
  headers TEXT,                   -- JSON pairs
  details TEXT,                   -- JSON: chunks, frames, trailers, the error
  body                            -- decoded: text, a blob, or null when empty
);
CREATE VIEW interactions AS
SELECT s.id AS session, r.id - s.first_id + 1 AS number, r.case_id, r.method, r.url, o.kind, o.status,
  r.headers AS request_headers, r.body AS request_body, o.headers AS response_headers, o.body AS response_body
FROM sessions s
JOIN requests r ON r.id >= s.first_id AND r.id < s.first_id + s.count
JOIN outcomes o ON o.id = r.id;
`;

/** The library is loaded here, so that a run with a cassette never pays for it. */
export function connect(location: string, options: DatabaseSyncOptions): Database {
  const { DatabaseSync } = require("@photostructure/sqlite") as typeof import("@photostructure/sqlite");
  return new DatabaseSync(location, options);
}
