import fc from "fast-check";

export const JSON_TYPE = ["content-type", "application/json"];

/** A GET of `path` that was answered with `body`. */
export function call(path, body = "{}", { request = {}, response = {}, ...more } = {}) {
  return {
    request: { method: "GET", url: `https://api.test${path}`, headers: [], body: Buffer.alloc(0), ...request },
    outcome: { kind: "response", status: 200, headers: [JSON_TYPE], body: Buffer.from(body), atMs: 5, ...response },
    startMs: 0,
    ...more,
  };
}

export function session(interactions, more = {}) {
  const info = { id: "default", status: "completed", recordedAt: "2026-01-02T03:04:05.000Z", salt: "salt" };
  return { ...info, secretVariables: {}, addresses: {}, interactions, ...more };
}

export function put(store, written) {
  const claim = store.claim(written.id);
  try {
    claim.write(written);
  } finally {
    claim.release();
  }
}

const record = (required, optional = {}) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });
const few = (item) => fc.array(item, { maxLength: 3 });
const text = fc.oneof(fc.string(), fc.string({ unit: "binary", maxLength: 8 }), fc.constantFrom("json", "request"));
const map = (value) =>
  fc.dictionary(fc.constantFrom("json", "API_KEY", "api.test", "request"), value, { noNullPrototype: true });
const ms = fc.oneof(
  fc.nat(),
  fc.nat().map((count) => count / 10),
);
const headers = few(fc.oneof(fc.constant(JSON_TYPE), fc.tuple(fc.stringMatching(/^[A-Za-z-]{1,9}$/), text)));
const error = { code: text, message: text };

export const AWKWARD_JSON = [
  '{"price":1.10,"id":1234567890123456789012,"e":1E+400,"zero":-0}',
  '{"name":"caf\\u00e9 \\/ \\ud800","b":1,"b":2,"2":0,"1":0,"__proto__":{"a":[]}}',
  '{"request":{"json":"a \\" , } ] \\\\"},"json":{"json":[{},[]]}}',
  '{"a": 1, "b": [1, 2]}\n',
];

const bytes = fc
  .oneof(
    fc.uint8Array(),
    text,
    fc.array(text).map((lines) => lines.join("\r\n")),
    fc.constantFrom(
      ...AWKWARD_JSON,
      "\ufeff{}",
      '{"a" : 1}',
      "{broken",
      '{"a":1}{"b":2}\n',
      '{"a":1}x',
      '["\t"]',
      "[01]",
      "[".repeat(99) + "]".repeat(99),
    ),
    fc
      .tuple(fc.jsonValue({ maxDepth: 3 }), fc.constantFrom(0, 2, 4, "\t"), fc.constantFrom("", "\n"))
      .map(([value, indent, end]) => JSON.stringify(value, null, indent) + end),
  )
  .map((content) => Buffer.from(content));

const request = record(
  {
    method: fc.constantFrom("GET", "POST", "M-SEARCH"),
    url: fc.constantFrom(
      "https://api.test/<redacted>?token=[redacted]",
      "http://[::1]:40001/a/../b%2f?q=a%20b+c&q",
      "wss://api.test:8443//?",
      "http://api.test:443/",
    ),
    headers,
    body: bytes,
  },
  { pathDigests: few(text), credentials: map(text), unknown: fc.subarray(["headers", "body"]) },
);

const frame = record(
  {
    from: fc.constantFrom("client", "server"),
    kind: fc.constantFrom("text", "binary", "close"),
    data: bytes,
    atMs: ms,
  },
  { code: fc.nat(4999) },
);

const response = record(
  { kind: fc.constant("response"), status: fc.integer({ min: 100, max: 999 }), headers, body: bytes, atMs: ms },
  {
    statusText: text,
    interim: few(record({ status: fc.constant(103), headers })),
    chunks: few(fc.tuple(fc.nat(9), ms)),
    frames: few(frame),
    trailers: headers,
    end: fc.oneof(fc.constant("open"), record(error)),
    gaveUpMs: ms,
    wireCoding: text,
    pathMarker: text,
  },
).map(({ chunks: cuts, ...rest }) => {
  if (!cuts) return rest;
  let left = rest.body.length;
  const chunks = [...cuts, [left, 1]].map(([most, atMs]) => {
    const size = Math.min(most, left);
    left -= size;
    return { size, atMs };
  });
  return { ...rest, chunks };
});

const outcome = fc.oneof(
  { arbitrary: response, weight: 6 },
  record({ kind: fc.constant("error"), atMs: ms, ...error }, { frames: few(frame) }),
  record({ kind: fc.constant("unanswered") }, { frames: few(frame) }),
);

/** Any session that the model allows. */
export const anySession = record(
  {
    id: fc.constantFrom("default", "__proto__", "세션 '1'"),
    status: fc.constantFrom("completed", "failed"),
    salt: fc.string(),
    secretVariables: map(text),
    addresses: map(few(fc.ipV4())),
    interactions: fc.array(record({ request, outcome, startMs: ms }, { caseId: fc.string({ unit: "grapheme" }) }), {
      maxLength: 12,
      size: "max",
    }),
  },
  { recordedAt: fc.constant("2026-01-02T03:04:05.678Z") },
);
