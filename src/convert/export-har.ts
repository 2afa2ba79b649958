import { STATUS_CODES } from "node:http";
import { headerValue } from "../interaction/headers.ts";
import type {
  Frame,
  Header,
  HttpResponse,
  Interaction,
  Outcome,
  Recording,
  StoredRequest,
} from "../interaction/types.ts";
import { pairsOf, splitUrl } from "../interaction/url.ts";
import { spell } from "../store/fields.ts";
import { version } from "../version.ts";
import { LAST_DATE } from "./importer.ts";

/** A recording does not say which version of HTTP was spoken, or how long the headers were. */
const UNRECORDED = { httpVersion: "HTTP/1.1", cookies: [], headersSize: -1 };
const OPCODES: Readonly<Record<Frame["kind"], number>> = { text: 1, binary: 2, close: 8 };

/** What HAR has no place for. */
const LOSSES: readonly (readonly [
  what: string,
  applies: (request: StoredRequest, response?: HttpResponse) => unknown,
])[] = [
  ["hidden paths stay hidden, so no other tool can replay them", (request) => request.pathDigests],
  ["which credentials were sent", (request) => request.credentials],
  ["the chunks of a stream, which are joined", (_, response) => response?.chunks],
  ["trailers and 1xx responses", (_, response) => response?.trailers ?? response?.interim],
  ["that a body was cut short or left open", (_, response) => response?.end],
];

/** The text of a HAR 1.2 file, in pieces. */
export function* harText(recording: Recording, lose: (what: string) => void): Iterable<string> {
  const startedAt = Date.parse(recording.info.recordedAt ?? "") || 0;
  yield `{"log": {"version": "1.2", "creator": ${JSON.stringify({ name: "offtape", version })}, "entries": [`;
  let separator = "\n";
  for (const interaction of recording.interactions()) {
    const { request, outcome } = interaction;
    for (const [what, applies] of LOSSES)
      if (applies(request, outcome.kind === "response" ? outcome : undefined)) lose(what);
    yield separator + JSON.stringify(entryOf(interaction, startedAt + interaction.startMs), null, 2);
    separator = ",\n";
  }
  yield "\n]}}\n";
}

function entryOf({ request, outcome, caseId }: Interaction, startedAt: number): object {
  const response = outcome.kind === "response" ? outcome : undefined;
  const wait = outcome.kind === "unanswered" ? 0 : outcome.atMs;
  const time = Math.max(wait, response?.chunks?.at(-1)?.atMs ?? 0);
  return {
    // An edited recording may hold any time.
    startedDateTime: new Date(Math.min(Math.max(startedAt, 0), LAST_DATE)).toISOString(),
    time,
    request: requestOf(request),
    response: response ? responseOf(response) : failureOf(outcome),
    cache: {},
    timings: { send: 0, wait, receive: time - wait },
    comment: caseId,
    _webSocketMessages: response?.frames?.map(({ from, kind, data, atMs }) => ({
      type: from === "client" ? "send" : "receive",
      time: (startedAt + atMs) / 1000,
      opcode: OPCODES[kind],
      data: data.toString(kind === "binary" ? "base64" : "utf8"),
    })),
  };
}

function requestOf({ method, url, headers, body }: StoredRequest): object {
  const { origin, query } = splitUrl(url);
  const { mimeType, text, encoding } = contentOf(headers, body);
  return {
    method,
    // A placeholder's brackets may not stand in a URI.
    url: origin + url.slice(origin.length).replace(/[^\w!$&'()*+,./:;=?@~%-]+/g, encodeURIComponent),
    ...UNRECORDED,
    headers: named(headers),
    queryString: query ? named([...pairsOf(query)]) : [],
    // HAR has no way to say that a request is binary.
    postData: body.length > 0 ? { mimeType, text, _encoding: encoding } : undefined,
    bodySize: body.length,
  };
}

function responseOf({ status, statusText, headers, body }: Omit<HttpResponse, "kind" | "atMs">): object {
  return {
    status,
    statusText: statusText ?? STATUS_CODES[status] ?? "",
    ...UNRECORDED,
    headers: named(headers),
    content: { size: body.length, ...contentOf(headers, body) },
    redirectURL: headerValue(headers, "location") ?? "",
    bodySize: -1,
  };
}

/** As Chrome writes one. */
function failureOf(outcome: Outcome): object {
  const _error = outcome.kind === "error" ? `${outcome.code}: ${outcome.message}` : "net::ERR_ABORTED";
  return { ...responseOf({ status: 0, headers: [], body: Buffer.alloc(0) }), _error };
}

function contentOf(headers: readonly Header[], body: Buffer): { mimeType: string; text: string; encoding?: string } {
  const mimeType = headerValue(headers, "content-type") ?? "";
  const spelled = spell(body);
  return "text" in spelled ? { mimeType, ...spelled } : { mimeType, text: spelled.base64, encoding: "base64" };
}

function named(pairs: readonly Header[]): object[] {
  return pairs.map(([name, value]) => ({ name, value }));
}
