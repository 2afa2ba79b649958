import * as v from "valibot";
import { content, type Exchange, entriesAt, headerList, type ImportSource, numeric, timeOf } from "../importer.ts";

const body = v.pipe(
  v.nullish(v.object({ encoding: v.nullish(v.string()), string: content, base64_string: v.nullish(v.string()) }), {}),
  v.transform(({ encoding, string, base64_string: base64 }) => {
    if (typeof base64 === "string") return Buffer.from(base64, "base64");
    // The file is UTF-8, and `encoding` is what the text was sent in.
    return encoding === "ISO-8859-1" ? Buffer.from(string.toString(), "latin1") : string;
  }),
);

const interaction = v.object({
  request: v.object({ method: v.string(), uri: v.string(), headers: headerList, body }),
  response: v.object({
    status: v.object({ code: numeric, message: v.nullish(v.string()) }),
    headers: headerList,
    body,
  }),
  recorded_at: v.nullish(v.string()),
});

export function* importRubyVcr(document: unknown, source: ImportSource): Iterable<Exchange> {
  for (const { request, response, recorded_at } of entriesAt("http_interactions", interaction, document, source)) {
    const { status, headers, body } = response;
    if (body.includes("<%=")) source.lose("ERB in a response is kept as text, and never run");
    yield {
      // Old files have a Ruby symbol here.
      method: request.method.replace(/^:/, ""),
      url: request.uri,
      headers: request.headers,
      body: request.body,
      outcome: { kind: "response", status: status.code, statusText: status.message, headers, body },
      startedAt: timeOf(recorded_at),
    };
  }
}
