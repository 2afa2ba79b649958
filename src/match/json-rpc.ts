import { mediaType } from "../interaction/headers.ts";
import { jsonString, walkJson } from "../interaction/json.ts";
import type { HttpResponse } from "../interaction/types.ts";
import { editResponse } from "../redact/edit-response.ts";
import { applyEdits, byteString, type Edit } from "../redact/span.ts";
import { jsonFields } from "./body-fields.ts";
import { ARRAY, type Fields, TEXT } from "./fields.ts";

/** Recorded ids to live ones, each as the bytes of its JSON text. */
export type IdChanges = Map<string, string>;

/** The names of the fields that hold the id of a JSON-RPC call: one, or one for each call of a batch. */
export function idFields(fields: Fields): string[] {
  const calls = fields.get("body") === ARRAY ? [] : ["body"];
  for (let index = 0; fields.has(`body.${index}.jsonrpc`); index++) calls.push(`body.${index}`);
  return calls
    .filter((call) => fields.has(`${call}.jsonrpc`) && fields.has(`${call}.method`) && fields.has(`${call}.id`))
    .map((call) => `${call}.id`);
}

/** Adds to `changes` the ids in which two equal requests differ. */
export function noteIdChanges(recorded: Buffer, live: Buffer, changes: IdChanges): IdChanges {
  if (!live.includes('"jsonrpc"')) return changes;
  const [before, after] = [idsOf(recorded), idsOf(live)];
  before.forEach((id, index) => {
    const now = after[index] ?? id;
    if (now === id) changes.delete(id);
    else changes.set(id, now);
  });
  return changes;
}

function idsOf(body: Buffer): string[] {
  const fields = jsonFields(body.toString(), "body") ?? new Map();
  return idFields(fields).map((name) => {
    const value: string = fields.get(name);
    return value[0] === TEXT ? byteString(JSON.stringify(value.slice(1))) : value.slice(1);
  });
}

export function answerWithIds(response: HttpResponse, changes: IdChanges): HttpResponse {
  if (changes.size === 0) return response;
  const text = response.body.toString("latin1");
  const isEvents = mediaType(response.headers) === "text/event-stream";
  const edits = isEvents
    ? [...text.matchAll(/^data:(.*)$/gm)].flatMap((line) =>
        idEdits(line[1] ?? "", line.index + "data:".length, changes),
      )
    : idEdits(text, 0, changes);
  return editResponse(response, { body: () => edits, header: () => [], frame: () => [], text: () => [] });
}

export function messageWithIds(message: Buffer, changes: IdChanges): Buffer {
  return changes.size === 0 ? message : applyEdits(message, idEdits(message.toString("latin1"), 0, changes));
}

/** `text` has one character a byte. A message with a `method` is the server's own call, and keeps its id. */
function idEdits(text: string, offset: number, changes: IdChanges): Edit[] {
  const edits: Edit[] = [];
  const messageDepth = /^\s*\[/.test(text) ? 2 : 1;
  let depth = 0;
  let key = "";
  let edit: Edit | undefined;
  let isCall = false;
  const isJson = walkJson(text, {
    open: () => void depth++,
    close() {
      if (depth-- !== messageDepth) return;
      if (edit && !isCall) edits.push(edit);
      [edit, isCall] = [undefined, false];
    },
    key(start, end) {
      key = depth === messageDepth ? jsonString(text, start, end) : "";
      isCall ||= key === "method";
    },
    value(_, start, end) {
      const live = key === "id" && depth === messageDepth ? changes.get(text.slice(start, end)) : undefined;
      if (live !== undefined) edit = { start: offset + start, end: offset + end, text: live };
    },
  });
  return isJson ? edits : [];
}
