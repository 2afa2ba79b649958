import type { Outcome, Recording } from "../../interaction/types.ts";
import { isText, sorted, spellFrame } from "../fields.ts";
import { APPLICATION_ID, Database, TABLES, VERSION } from "./database.ts";

/** Takes a body as text or else as a blob. The cast saves making a string of it. */
const BODY = "coalesce(CAST(? AS TEXT), ?)";

export function writeDatabase(draft: string, recordings: readonly Recording[]): void {
  const database = new Database(draft, "mode=rw");
  try {
    // A draft that fails is thrown away, so it needs no journal on disk.
    database.exec(`PRAGMA file.journal_mode = MEMORY; PRAGMA file.synchronous = OFF; BEGIN;
      PRAGMA file.application_id = ${APPLICATION_ID}; PRAGMA file.user_version = ${VERSION}; ${TABLES}`);
    const addSession = database.prepare("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    const addRequest = database.prepare(`INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ${BODY})`);
    const addOutcome = database.prepare(`INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ${BODY})`);
    let id = 1;
    for (const recording of recordings) {
      const { info, count } = recording;
      const maps = [JSON.stringify(sorted(info.secretVariables)), JSON.stringify(sorted(info.addresses))];
      addSession.run(info.id, info.status, info.recordedAt ?? null, id, count, info.salt, ...maps);
      for (const { request, outcome, startMs, caseId = null } of recording.interactions()) {
        const { method, url, headers, body, pathDigests, credentials, unknown } = request;
        const details = detailsColumn({ pathDigests, credentials, unknown });
        addRequest.run(id, caseId, startMs, method, url, JSON.stringify(headers), details, ...bodyColumn(body));
        addOutcome.run(id++, outcome.kind, ...outcomeColumns(outcome));
      }
    }
    database.exec("COMMIT");
  } finally {
    database.close();
  }
}

function outcomeColumns(outcome: Outcome): unknown[] {
  const frames = outcome.frames?.map(spellFrame);
  if (outcome.kind === "unanswered") return [null, null, null, detailsColumn({ frames }), null, null];
  if (outcome.kind === "error") {
    return [
      outcome.atMs,
      null,
      null,
      detailsColumn({ code: outcome.code, message: outcome.message, frames }),
      null,
      null,
    ];
  }
  const { kind: _, atMs, status, headers, body, ...more } = outcome;
  const details = detailsColumn({ ...more, frames });
  return [atMs, status, JSON.stringify(headers), details, ...bodyColumn(body)];
}

function detailsColumn(details: object): string | null {
  const json = JSON.stringify(details);
  return json === "{}" ? null : json;
}

function bodyColumn(body: Buffer): [text: Buffer | null, blob: Buffer | null] {
  if (body.length === 0) return [null, null];
  return isText(body) ? [body, null] : [null, body];
}
