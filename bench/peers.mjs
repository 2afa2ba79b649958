// offtape beside nock, Polly.js and undici's SnapshotAgent, and against itself as recordings grow.
import { inTurn, printTable, record, replay, times, whole } from "./measure.mjs";
import { WORKLOADS } from "./workloads.mjs";

const OURS = {
  "offtape JSON": { tool: "offtape", extension: ".json" },
  "offtape SQLite": { tool: "offtape", extension: ".db" },
};
const PEERS = { SnapshotAgent: { tool: "undici" }, nock: { tool: "nock" }, "Polly.js": { tool: "polly" } };
const CLIENT_NAMES = { fetch: "fetch", http: "node:http" };

const label = ({ client, workload, calls }) =>
  `${CLIENT_NAMES[client]}, ${whole(calls)} × ${WORKLOADS[workload].label}`;
const microseconds = ({ ms }, { calls }) => (ms * 1000) / calls;
const jobs = (rows) => rows.map(([client, workload, calls]) => ({ client, workload, calls }));
const contenders = (table, job, run) =>
  Object.fromEntries(Object.entries(table).map(([name, tool]) => [name, () => run({ ...job, ...tool })]));

async function compare(title, run, rows) {
  const lines = [];
  for (const job of jobs(rows)) {
    // SnapshotAgent sees only fetch.
    const entrants = Object.entries({ ...OURS, ...PEERS }).filter(
      ([, { tool }]) => tool !== "undici" || job.client === "fetch",
    );
    const results = await inTurn(contenders(Object.fromEntries(entrants), job, run));
    const cost = (name) => whole(microseconds(results[name], job));
    const peer = (name) =>
      results[name] ? `${cost(name)} (${times(results[name].ms / results["offtape JSON"].ms)})` : "";
    lines.push([label(job), ...Object.keys(OURS).map(cost), ...Object.keys(PEERS).map(peer)]);
  }
  printTable(title, ["µs a call", ...Object.keys(OURS), ...Object.keys(PEERS)], lines);
}

export const replaying = () =>
  compare("Replay in process, loading included", replay, [
    ["fetch", "small", 10],
    ["fetch", "small", 1000],
    ["fetch", "small", 5000],
    ["fetch", "large", 30],
    ["fetch", "prompt", 200],
    ["fetch", "stream", 300],
    ["http", "small", 10],
    ["http", "small", 1000],
    ["http", "large", 30],
    ["http", "prompt", 200],
    ["http", "stream", 300],
  ]);

export const recording = () =>
  compare("Recording in process, saving included", record, [
    ["fetch", "small", 1000],
    ["fetch", "large", 30],
    ["fetch", "prompt", 200],
    ["fetch", "stream", 300],
    ["http", "small", 1000],
  ]);

export async function child() {
  const lines = [];
  for (const job of jobs([
    ["fetch", "small", 5000],
    ["fetch", "large", 30],
    ["fetch", "prompt", 200],
    ["fetch", "stream", 300],
    ["http", "small", 5000],
  ])) {
    const table = {
      offtape: { ...OURS["offtape SQLite"], wrapped: true },
      ...(job.client === "fetch" && { stub: { tool: "stub" } }),
    };
    const { offtape, stub } = await inTurn(contenders(table, job, replay));
    lines.push([
      label(job),
      whole(microseconds(offtape, job)),
      ...(stub ? [whole(microseconds(stub, job)), times(offtape.ms / stub.ms)] : ["", ""]),
    ]);
  }
  printTable("Replay in a child of `offtape replay`", ["µs a call", "offtape SQLite", "stub", "offtape / stub"], lines);
}

export async function scale() {
  const lines = [];
  for (const workload of ["small", "loose"]) {
    const job = { ...OURS["offtape SQLite"], client: "fetch", workload, missAfter: true };
    const [few, many] = [{ calls: 1000 }, { calls: 100_000 }];
    const results = await inTurn(contenders({ few, many }, job, replay), 3);
    const [small, large] = [microseconds(results.few, few), microseconds(results.many, many)];
    lines.push([
      WORKLOADS[workload].label,
      whole(small),
      whole(large),
      times(large / small),
      whole(results.many.megabytes),
      whole(results.many.missMs),
    ]);
  }
  printTable(
    "Growth, in process, SQLite",
    ["fetch", "µs a call at 1,000", "at 100,000", "ratio", "peak MB", "ms to explain a miss"],
    lines,
  );
}
