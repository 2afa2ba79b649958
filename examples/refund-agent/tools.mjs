// The agent's two tools, over an orders API. Nothing here knows about offtape.
import { setTimeout as sleep } from "node:timers/promises";

const MOST_ATTEMPTS = 3;

export function createTools({ apiKey, baseUrl = "https://api.orders.test" }) {
  async function send(path, payload, attempt = 1) {
    const response = await fetch(new URL(path, baseUrl), {
      method: payload ? "POST" : "GET",
      headers: { authorization: `Bearer ${apiKey}`, ...(payload && { "content-type": "application/json" }) },
      body: payload && JSON.stringify(payload),
    });
    const text = await response.text();
    if (response.ok) return JSON.parse(text);
    if (response.status !== 429 || attempt === MOST_ATTEMPTS) throw new Error(`${response.status} from ${path}`);
    await sleep(1000 * Number(response.headers.get("retry-after")) || 50 * attempt);
    return send(path, payload, attempt + 1);
  }

  return {
    async findOrder(orderId) {
      // A model chooses this text, and it goes into a path.
      if (!/^[\w-]+$/.test(orderId)) throw new Error(`"${orderId}" is not an order id`);
      return send(`/v1/orders/${orderId}`);
    },

    /** The API only queues a refund, so this reads it back to learn how it went. */
    async refundOrder(orderId, amount) {
      const queued = await send("/v1/refunds", { order: orderId, amount });
      return send(`/v1/refunds/${queued.id}`);
    },
  };
}
