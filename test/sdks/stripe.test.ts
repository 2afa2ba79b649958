import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { newKey, roundTrip, WAYS } from "./round-trip.ts";

test.each(WAYS)("stripe posts forms, retries and reports a decline, with %s", async (way) => {
  const clientSecret = newKey("pi_1_secret_", 24);
  const tried = new Set();
  const api = await origin(({ url, headers, body }, response) => {
    response.setHeader("request-id", newKey("req_", 14));
    if (url === "/v1/payment_methods") return { id: "pm_1" };
    if (url.endsWith("/confirm")) {
      response.statusCode = 402;
      return { error: { type: "card_error", code: "card_declined" } };
    }
    if (!tried.has(headers["idempotency-key"])) {
      tried.add(headers["idempotency-key"]);
      response.statusCode = 503;
      return { error: { type: "api_error" } };
    }
    const form = new URLSearchParams(body.toString());
    return { id: "pi_1", amount: +form.get("amount"), note: form.get("metadata[note]"), client_secret: clientSecret };
  });

  const { live, miss } = await roundTrip({
    program: "stripe",
    way,
    api,
    keys: () => ({ STRIPE_SECRET_KEY: newKey(["sk", "test", ""].join("_")) }),
    secrets: () => [clientSecret, "4242".repeat(4)],
    replayed: (live) => ({ ...live, intent: { ...live.intent, client_secret: expect.stringMatching(/^\[redacted/) } }),
  });

  expect(live).toEqual({
    intent: { id: "pi_1", amount: 1200, note: "50% off & more", client_secret: clientSecret },
    declined: { type: "StripeCardError", code: "card_declined" },
  });
  // Two attempts each, without offtape and when recording.
  expect(api.hits.filter(({ url }) => url === "/v1/payment_intents")).toHaveLength(4);
  expect(miss).toMatch(/body\.amount.*1200.*9999/s);
});
