import * as v from "valibot";
import { content, type Exchange, entriesAt, headerList, type ImportSource, numeric } from "../importer.ts";

const usualResponse = v.object({
  status: v.object({ code: numeric, message: v.nullish(v.string()) }),
  headers: headerList,
  body: v.nullish(v.object({ string: content }), {}),
});

/** What vcrpy 4 and 5 wrote for httpx. */
const httpxResponse = v.object({ status_code: numeric, headers: headerList, content });

const interaction = v.object({
  request: v.object({ method: v.string(), uri: v.string(), headers: headerList, body: v.optional(v.unknown()) }),
  response: v.lazy((given) => ("status_code" in Object(given) ? httpxResponse : usualResponse)),
});

/** A file or an iterator is kept as the arguments from which Python would make it again. */
const requestBody = v.union([
  content,
  v.pipe(
    v.object({ state: v.looseTuple([content]) }),
    v.transform(({ state }) => state[0]),
  ),
  v.pipe(
    v.object({ args: v.looseTuple([v.array(content)]) }),
    v.transform(({ args }) => Buffer.concat(args[0])),
  ),
]);

export function* importVcrpy(document: unknown, source: ImportSource): Iterable<Exchange> {
  for (const { request, response } of entriesAt("interactions", interaction, document, source)) {
    const sent = v.safeParse(requestBody, request.body);
    const answer =
      "status_code" in response
        ? { status: response.status_code, body: response.content }
        : { status: response.status.code, statusText: response.status.message, body: response.body.string };
    yield {
      method: request.method,
      url: request.uri,
      headers: request.headers,
      // For aiohttp it may be a Python dict, which does not say how it was sent.
      body: sent.success ? sent.output : undefined,
      outcome: { kind: "response", headers: response.headers, ...answer },
    };
  }
}
