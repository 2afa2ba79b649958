// Turns rows into the model. Anyone can edit the file in the `sqlite3` shell, so nothing in a row is taken on trust.

import * as v from "valibot";
import { NO_BYTES, totalSize } from "../../interaction/body.ts";
import { HTTP_TOKEN } from "../../interaction/headers.ts";
import type { Call, Header, Interaction, Outcome, SessionInfo } from "../../interaction/types.ts";
import { normalUrl } from "../../interaction/url.ts";
import * as fields from "../fields.ts";
import type { Row } from "./database.ts";

export const SESSION_COLUMNS = "first_id, count, id, status, recorded_at, salt, secret_variables, addresses";
export const CALL_COLUMNS = "r.id, r.case_id, r.method, r.url, r.headers, r.details, CAST(r.body AS BLOB)";
export const INTERACTION_COLUMNS = `${CALL_COLUMNS},
  r.start_ms, o.kind, o.at_ms, o.status, o.headers, o.details, CAST(o.body AS BLOB)`;

const sessionSchema = v.required(v.object({ id: v.string(), ...fields.sessionFields }), [
  "status",
  "salt",
  "secretVariables",
  "addresses",
]);
const requestDetails = v.object(fields.requestFields);
const errorDetails = v.object(fields.errorFields);
const saidDetails = v.object({ frames: fields.frames });
const responseDetails = v.object({
  ...fields.responseFields,
  chunks: v.optional(v.array(v.object({ size: fields.size, atMs: v.number() }))),
});

export function sessionIn(row: Row): { info: SessionInfo; firstId: number; count: number } {
  const [firstId, count, id, status, recordedAt, salt, variables, addresses] = row;
  const maps = { secretVariables: parsed(variables, "secret_variables"), addresses: parsed(addresses, "addresses") };
  const info = { id, status, ...(recordedAt !== null && { recordedAt }), salt, ...maps };
  check(v.is(sessionSchema, info), "session");
  check(v.is(fields.size, firstId) && v.is(fields.size, count), "count");
  return { info, firstId, count };
}

export function callIn([, caseId, method, url, headers, details, body]: Row): Call {
  check(typeof method === "string" && HTTP_TOKEN.test(method), "method");
  check(typeof url === "string" && fields.WHOLE_URL.test(url) && normalUrl(url) !== undefined, "url");
  const plain = { method, url, headers: headersIn(headers), body: bodyIn(body) };
  const request = details === null ? plain : Object.assign(plain, detailsIn(details, requestDetails));
  return caseId === null ? { request } : { request, caseId: String(caseId) };
}

export function interactionIn(row: Row): Interaction {
  const startMs = row[7];
  check(typeof startMs === "number", "start_ms");
  return Object.assign(callIn(row), { startMs, outcome: outcomeIn(row.slice(8)) });
}

function outcomeIn([kind, atMs, status, headers, details, body]: Row): Outcome {
  if (kind === "unanswered") return { kind, ...saidIn(details) };
  check(typeof atMs === "number", "at_ms");
  if (kind === "error") return { kind, atMs, ...detailsIn(details, errorDetails), ...saidIn(details) };
  check(kind === "response", "kind");
  check(v.is(fields.status, status), "status");
  const response = { kind, status, headers: headersIn(headers), body: bodyIn(body), atMs } as const;
  if (details === null) return response;
  const { frames, ...more } = detailsIn(details, responseDetails);
  check(!more.chunks || totalSize(more.chunks) === response.body.length, "chunk sizes");
  return { ...response, ...more, ...(frames && { frames: frames.map(fields.frameOf) }) };
}

function saidIn(details: unknown): Pick<Outcome, "frames"> {
  const frames = details === null ? undefined : detailsIn(details, saidDetails).frames;
  return frames ? { frames: frames.map(fields.frameOf) } : {};
}

function headersIn(column: unknown): Header[] {
  const headers = parsed(column, "headers");
  check(fields.isHeaderList(headers), "headers");
  return headers;
}

function detailsIn<S extends v.GenericSchema>(column: unknown, schema: S): v.InferOutput<S> {
  const result = v.safeParse(schema, parsed(column, "details"));
  check(result.success, "details");
  return result.output;
}

function bodyIn(column: unknown): Buffer {
  const bytes = column as Uint8Array | null;
  return bytes?.length ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : NO_BYTES;
}

function parsed(column: unknown, name: string): unknown {
  try {
    return JSON.parse(column as string);
  } catch {
    throw new Error(`invalid ${name}`);
  }
}

function check(condition: boolean, name: string): asserts condition {
  if (!condition) throw new Error(`invalid ${name}`);
}
