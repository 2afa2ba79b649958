// The regression test. OFFTAPE_MODE decides whether it replays (the default), records, checks for drift or runs live.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { withCassette } from "offtape";
import { handleRefundRequest } from "./agent.mjs";
import { createTools } from "./tools.mjs";

const { ORDERS_API_KEY = "any-key-replays", ORDERS_UPSTREAM } = process.env;

const cassette = join(import.meta.dirname, "cassettes/refund.json");
const options = {
  showPaths: "api.orders.test",
  // Where live calls go: a stand-in or a sandbox. The cassette names api.orders.test either way.
  upstream: ORDERS_UPSTREAM ? `https://api.orders.test=${ORDERS_UPSTREAM}` : [],
};

test("refunds a returned order in full", () =>
  withCassette(cassette, options, async () => {
    const outcome = await handleRefundRequest(createTools({ apiKey: ORDERS_API_KEY }), "A-1042");
    assert.deepEqual(outcome, { decision: "refunded", amount: 1200, status: "paid" });
  }));
