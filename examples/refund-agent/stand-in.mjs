// Plays the orders API on loopback. In version 2 an order's `amount` has moved under `total`, as a string.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const PRICES = {
  1: { amount: 1200, currency: "EUR" },
  2: { total: { amount: "12.00", currency: "EUR" } },
};

/** A real API gives each refund a new id and time. `steady` pins them, so that recording again changes nothing. */
export async function startStandIn({ apiKey, version = 1, steady = false }) {
  const resources = new Map([["/v1/orders/A-1042", { id: "A-1042", status: "returned", ...PRICES[version] }]]);

  async function answer(request) {
    if (request.headers.authorization !== `Bearer ${apiKey}`) return [401, { error: "wrong key" }];
    if (request.method === "GET" && resources.has(request.url)) return [200, resources.get(request.url)];
    if (request.method !== "POST" || request.url !== "/v1/refunds") return [404, { error: "not found" }];

    const { order, amount } = await json(request);
    const id = `rf_${steady ? "5c1e9a40d7b2" : randomBytes(6).toString("hex")}`;
    const refund = { id, order, amount, createdAt: steady ? "2026-10-05T09:30:00.000Z" : new Date().toISOString() };
    resources.set(`/v1/refunds/${id}`, { ...refund, status: "paid" });
    return [202, { ...refund, status: "queued" }];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request);
    response.statusCode = status;
    response.setHeader("content-type", "application/json").end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}
