import * as v from "valibot";
import { closedObject } from "../../input/validate.ts";
import { HTTP_TOKEN } from "../../interaction/headers.ts";
import * as fields from "../fields.ts";

export const VERSION = 1;

const { described, milliseconds } = fields;

const token = (what: string): v.GenericSchema<string> => v.pipe(v.string(), v.regex(HTTP_TOKEN, `is not ${what}`));
const headerText = v.pipe(v.string(), v.regex(/^[\t -~\x80-\xff]*$/, "a header holds one line of Latin-1 text"));
const headerObject = v.record(token("a header name"), v.union([headerText, v.number(), v.array(headerText)]));
const anyHeaders = v.union([fields.headerPairs, headerObject]);
const checkedAlready = v.any() as unknown as typeof anyHeaders;
const headers = described(
  "Pairs of name and value, in order, or an object.",
  v.lazy((input) => {
    // Headers are most of what there is to check, so the usual kind takes a short cut.
    if (Array.isArray(input)) return fields.isHeaderList(input) ? checkedAlready : fields.headerPairs;
    // The JSON Schema is made with no input.
    return input === undefined ? anyHeaders : headerObject;
  }),
);

const body = {
  json: described("A JSON body. It is sent as written here, without the white space.", v.unknown()),
  layout: described(
    "The white space with which `json` is sent.",
    closedObject({
      indent: v.optional(v.union([v.pipe(fields.size, v.maxValue(8)), v.literal("tab")])),
      spaced: v.optional(v.boolean()),
      finalNewline: v.optional(v.boolean()),
    }),
  ),
  text: described("A text body, or pieces that are joined to make it.", v.union([v.string(), v.array(v.string())])),
  base64: described("Any other body.", fields.base64),
};

const request = closedObject({
  method: described("GET by default.", token("an HTTP method")),
  url: v.pipe(v.string(), v.regex(fields.WHOLE_URL, "write a whole URL, as in https://api.example.com/orders")),
  headers,
  ...fields.requestFields,
  ...body,
});

const chunk = closedObject({
  atMs: v.optional(milliseconds),
  text: v.optional(v.string()),
  base64: v.optional(fields.base64),
  size: v.optional(fields.size),
});

const response = closedObject({
  status: described("200 by default.", fields.status),
  atMs: described("Milliseconds from the request to the response's headers.", milliseconds),
  headers,
  ...body,
  chunks: described("The writes of a stream: each has its content, or its `size` within the body.", v.array(chunk)),
  ...fields.responseFields,
});

const interaction = closedObject({
  case: described("The suite case that made the request.", v.string()),
  startMs: described("Milliseconds from the start of the session.", milliseconds),
  request,
  response: v.optional(response),
  error: described(
    "A network error in place of a response.",
    closedObject({ code: v.string(), message: v.optional(v.string()), atMs: v.optional(milliseconds) }),
  ),
  unanswered: described("The request never gets an answer.", v.literal(true)),
  frames: fields.frames,
});

const interactions = v.array(interaction);

export const cassetteSchema = closedObject({
  $schema: v.optional(v.string()),
  version: v.literal(VERSION),
  ...fields.sessionFields,
  interactions: described(
    "The default session's requests, each with a response, an error or `unanswered`.",
    interactions,
  ),
  sessions: described(
    "Sessions other than the default one.",
    v.array(closedObject({ id: v.string(), ...fields.sessionFields, interactions })),
  ),
});

export const definitions = { interaction, headers: anyHeaders };

type WrittenCassette = v.InferOutput<typeof cassetteSchema>;
export type WrittenSession = NonNullable<WrittenCassette["sessions"]>[number];
export type WrittenInteraction = v.InferOutput<typeof interaction>;
export type WrittenRequest = v.InferOutput<typeof request>;
export type WrittenResponse = v.InferOutput<typeof response>;
