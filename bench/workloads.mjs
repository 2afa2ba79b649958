// The work that every tool is given. Each call is different, and each answer can be checked against its number.
const words = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu".split(" ");

function prose(seed, length) {
  const sentence = `${words.map((_, at) => words[(seed + at * 5) % words.length]).join(" ")}.\n`;
  return sentence.repeat(Math.ceil(length / sentence.length)).slice(0, length);
}

function records(n, bytes) {
  const items = Array.from({ length: bytes / 100 }, (_, at) => ({
    id: at,
    name: prose(n + at, 56),
    price: at + 0.5,
    ok: true,
  }));
  return JSON.stringify({ n, items });
}

const events = (n) =>
  Array.from({ length: 50 }, (_, at) => `data: ${JSON.stringify({ n, at, delta: prose(n + at, 20) })}\n\n`);
const get = (kind) => (n) => ({ path: `/${kind}/items/${n}?view=full` });

/** `request(n)` is what the client sends, and `answer(n)` the chunks that the server writes. */
export const WORKLOADS = {
  small: { label: "1 KB JSON", request: get("small"), answer: (n) => [records(n, 1000)] },
  large: { label: "1 MB JSON", request: get("large"), answer: (n) => [records(n, 1e6)] },
  stream: { label: "50 events", request: get("stream"), answer: events, type: "text/event-stream" },
  prompt: {
    label: "POST of 100 KB",
    request: (n) => ({
      path: `/prompt/items/${n}`,
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ model: "m", messages: [{ role: "user", content: `${n} ${prose(n, 1e5)}` }] }),
    }),
    answer: (n) => [records(n, 1000)],
  },
  // A key in the query, which is stored as a wildcard, and a time, which needs an ignore rule.
  loose: {
    label: "1 KB JSON, wildcard and ignore rule",
    request: (n) => ({ path: `/loose/items/${n}?api_key=k${process.pid}x9f8e7d6c5b4a&ts=${process.pid + n}` }),
    answer: (n) => [records(n, 1000)],
    ignore: "query.ts",
  },
};
