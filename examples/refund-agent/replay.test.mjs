// What a replay catches, and how the agent copes with a failing API.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { withCassette } from "offtape";
import { handleRefundRequest } from "./agent.mjs";
import { createTools } from "./tools.mjs";

const cassette = join(import.meta.dirname, "cassettes/refund.json");
const tools = createTools({ apiKey: "not-the-key-that-recorded" });

// These tests go wrong on purpose, so they must never run live or record.
const skip = (process.env.OFFTAPE_MODE || "replay") !== "replay";

describe("a replay fails, though the agent catches the error, on", { skip }, () => {
  test("an order that was never recorded", () =>
    assert.rejects(
      withCassette(cassette, () => handleRefundRequest(tools, "B-7")),
      /GET https:\/\/api\.orders\.test\/v1\/orders\/B-7/,
    ));

  test("another refund amount", () => {
    const generous = { ...tools, refundOrder: (orderId) => tools.refundOrder(orderId, 9999) };
    return assert.rejects(
      withCassette(cassette, () => handleRefundRequest(generous, "A-1042")),
      /body\.amount.*1200.*9999/s,
    );
  });

  test("a host that was never recorded", () => {
    const elsewhere = createTools({ apiKey: "any", baseUrl: "https://staging.orders.test" });
    return assert.rejects(
      withCassette(cassette, () => handleRefundRequest(elsewhere, "A-1042")),
      /GET https:\/\/staging\.orders\.test/,
    );
  });

  test("a call that is no longer made", () => {
    const forgetful = { ...tools, refundOrder: async (_, amount) => ({ amount, status: "paid" }) };
    return assert.rejects(
      withCassette(cassette, () => handleRefundRequest(forgetful, "A-1042")),
      /unused.*POST https:\/\/api\.orders\.test\/v1\/refunds/is,
    );
  });

  test("a missing cassette, which it does not record", async () => {
    const missing = join(import.meta.dirname, "cassettes/missing.json");
    await assert.rejects(
      withCassette(missing, () => handleRefundRequest(tools, "A-1042")),
      { code: "ERR_OFFTAPE_NO_FILE", message: /missing\.json/ },
    );
    assert.equal(existsSync(missing), false);
  });
});

describe("when rate-limited, the agent", { skip }, () => {
  const refundUnder = (fault) => withCassette(cassette, { fault }, () => handleRefundRequest(tools, "A-1042"));

  test("gets through on its third attempt", async () => {
    assert.equal((await refundUnder("status=429,first=2")).decision, "refunded");
  });

  test("hands over after three", async () => {
    assert.deepEqual(await refundUnder("status=429,first=3"), {
      decision: "handed over",
      reason: "429 from /v1/orders/A-1042",
    });
  });
});
