// One timed run, in a process of its own. It prints one line of JSON.
import http from "node:http";
import { WORKLOADS } from "./workloads.mjs";

const { tool, phase, file, client, workload, calls, url, missAfter } = JSON.parse(process.argv[2]);
const { request, answer, ignore } = WORKLOADS[workload];

const CLIENTS = {
  fetch: async ({ path, ...init }) => (await fetch(url + path, init)).text(),
  http: ({ path, body, ...init }) =>
    new Promise((resolve, reject) => {
      const read = (response) => {
        const chunks = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("end", () => resolve(Buffer.concat(chunks).toString()));
      };
      http
        .request(url + path, init, read)
        .on("error", reject)
        .end(body);
    }),
};

let untimedMs = 0;
let missMs;
let openedAt;

/** Making requests and checking answers is the same work for every tool, so it is not counted. */
function untimed(work) {
  const start = performance.now();
  const result = work();
  untimedMs += performance.now() - start;
  return result;
}

async function work() {
  openedAt = performance.now();
  for (let n = 0; n < calls; n++) {
    const text = await CLIENTS[client](untimed(() => request(n)));
    if (untimed(() => text !== answer(n).join("")))
      throw new Error(`${tool} gave a wrong answer to call ${n}: ${text.slice(0, 300)}`);
  }
  if (!missAfter) return;
  const start = performance.now();
  const text = await CLIENTS[client](request(calls));
  missMs = performance.now() - start;
  untimedMs += missMs;
  if (!text.includes("nearest recording")) throw new Error("The miss was not explained.");
}

// Node loads fetch on first use, which no tool should be charged for.
await new Response("").text();
const importStart = performance.now();
const phases = await import(`./tools/${tool}.mjs`);
const start = performance.now();
await phases[phase](file, work, { client, ignore, answer, untimed }).catch((error) => {
  if (missMs === undefined) throw error;
});
const ms = performance.now() - start - untimedMs;
console.log(
  JSON.stringify({
    ms,
    importMs: start - importStart,
    openMs: openedAt - start,
    missMs,
    megabytes: process.resourceUsage().maxRSS / 1024,
  }),
);
