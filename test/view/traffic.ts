// Stored interactions for the tests to look at.

/** One interaction, as a store holds it. `answer` may be a whole outcome, when it has a `kind`. */
export function call(
  line,
  { sent = "", requestHeaders = [], request, startMs = 0, caseId, body = "", ...answer } = {},
) {
  const [method, url] = line.split(" ");
  const response = { kind: "response", status: 200, headers: [], atMs: 10, body: bytesOf(body), ...answer };
  return {
    request: { method, url, headers: requestHeaders, body: bytesOf(sent), ...request },
    outcome: answer.kind ? answer : response,
    startMs,
    ...(caseId && { caseId }),
  };
}

export function session(interactions, info = {}) {
  const recordedAt = "2026-03-14T09:26:53.000Z";
  const usual = { id: "default", status: "completed", recordedAt, salt: "5f1c0a7be2d94c36" };
  return { ...usual, secretVariables: {}, addresses: {}, ...info, interactions };
}

/** A body and its chunks, from the pieces and their times. */
export function streamed(...pieces) {
  return {
    body: Buffer.concat(pieces.map(([, piece]) => bytesOf(piece))),
    chunks: pieces.map(([atMs, piece]) => ({ atMs, size: bytesOf(piece).length })),
  };
}

function bytesOf(content) {
  return Buffer.from(typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
}

const json = [["Content-Type", "application/json"]];
const signed = { credentials: { auth: "[redacted-1]" } };
const event = (text) => `event: delta\ndata: ${JSON.stringify({ text })}\n\n`;

/** What a support agent's suite might record. The picture in the docs shows it. */
export const sample = session(
  [
    call("POST https://auth.shop.test/oauth/token", {
      caseId: "find-order",
      requestHeaders: [["Content-Type", "application/x-www-form-urlencoded"]],
      sent: "grant_type=client_credentials&client_id=support&client_secret=[redacted]",
      headers: json,
      body: { access_token: "[redacted-1]", token_type: "Bearer", expires_in: 3600 },
      atMs: 184,
    }),
    call("GET https://api.shop.test/v2/orders?customer=cus_4821&status=delivered", {
      caseId: "find-order",
      request: signed,
      headers: json,
      body: { data: [1042, 1057, 1101].map((id) => ({ id, status: "delivered", total: id * 4, currency: "eur" })) },
      startMs: 196,
      atMs: 262,
    }),
    call("GET https://track.parcels.test/v1/shipments/PX-20931?key=[redacted]", {
      caseId: "find-order",
      headers: json,
      body: { id: "PX-20931", state: "delivered", signedBy: "front desk", deliveredAt: "2026-03-11T14:02:00Z" },
      startMs: 470,
      atMs: 341,
    }),
    call("POST https://api.shop.test/v2/refunds", {
      caseId: "refund-after-rate-limit",
      request: signed,
      requestHeaders: json,
      sent: { order: 1042, amount: 4168 },
      status: 429,
      headers: [...json, ["Retry-After", "0"]],
      body: { error: "rate_limited" },
      startMs: 850,
      atMs: 96,
    }),
    call("POST https://api.shop.test/v2/refunds", {
      caseId: "refund-after-rate-limit",
      request: signed,
      requestHeaders: [...json, ["Accept", "application/json"]],
      sent: { order: 1042, amount: 4168, card: { number: "[redacted]", cvc: "[redacted]" } },
      status: 201,
      headers: [...json, ["Location", "/v2/refunds/re_7731"], ["Set-Cookie", "sid=[redacted]; Path=/; HttpOnly"]],
      body: {
        id: "re_7731",
        order: 1042,
        amount: 4168,
        settled: false,
        reason: "damaged",
        client_secret: "[redacted]",
      },
      startMs: 1080,
      atMs: 428,
    }),
    call("POST https://llm.models.test/v1/messages", {
      caseId: "draft-reply",
      request: { credentials: { "x-api-key": "[redacted]" } },
      requestHeaders: json,
      sent: { stream: true, messages: [{ role: "user", content: "Tell the customer about refund re_7731." }] },
      headers: [["Content-Type", "text/event-stream"]],
      ...streamed([395, event("Your refund")], [720, event(" of €41.68")], [1130, event(" is on its way.")]),
      startMs: 1550,
      atMs: 380,
    }),
    call("POST https://hooks.chat.test/<redacted>", {
      caseId: "draft-reply",
      request: { pathDigests: ["9b1f04c2a7d35e68", "*"] },
      requestHeaders: json,
      sent: { text: "Refunded order 1042" },
      body: "ok",
      startMs: 2700,
      atMs: 173,
    }),
  ],
  { secretVariables: { SHOP_CLIENT_SECRET: "text" } },
);
