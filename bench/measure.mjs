import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { startOrigin } from "./origin.mjs";

// Node reads that file at every start, which would hide offtape's own start-up in a slower baseline.
delete process.env.NODE_EXTRA_CA_CERTS;

export const cli = join(import.meta.dirname, "../dist/cli.js");
export const folder = mkdtempSync(join(tmpdir(), "offtape-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const ROUNDS = Number(process.env.ROUNDS ?? 5);
export const origin = await startOrigin();
const recorded = new Map();
let files = 0;

export const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: folder, maxBuffer: 2 ** 28 });

/** Runs every contender in turn, round after round, and gives the median of each figure of each. */
export async function inTurn(contenders, rounds = ROUNDS) {
  const results = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) results[name].push(await run());
  }
  const median = (runs, figure) => runs.map((run) => run[figure]).sort((a, b) => a - b)[runs.length >> 1];
  const medians = (runs) => Object.fromEntries(Object.keys(runs[0]).map((figure) => [figure, median(runs, figure)]));
  return Object.fromEntries(Object.entries(results).map(([name, runs]) => [name, medians(runs)]));
}

async function worker(job, wrapper = []) {
  const { stdout } = await node(
    ...wrapper,
    join(import.meta.dirname, "worker.mjs"),
    JSON.stringify({ ...job, url: origin.url }),
  );
  return JSON.parse(stdout.trim().split("\n").at(-1));
}

export async function record(job) {
  const file = join(folder, `${files++}${job.extension ?? ".json"}`);
  return { ...(await worker({ ...job, phase: "record", file })), file };
}

/** The job's recording, made the first time that it is asked for. */
export async function recordingOf({ tool, client, workload, calls, extension }) {
  const job = { tool, client, workload, calls, extension };
  const key = JSON.stringify(job);
  if (!recorded.has(key)) recorded.set(key, (await record(job)).file);
  return recorded.get(key);
}

/** With `wrapped`, the calls are made by a child of `offtape replay`. */
export async function replay({ wrapped, ...job }) {
  const file = job.tool === "stub" ? undefined : await recordingOf(job);
  const { hits } = origin;
  const wrapper = wrapped ? [cli, "replay", file, "--", process.execPath] : [];
  const result = await worker({ ...job, tool: wrapped ? "wrapped" : job.tool, phase: "replay", file }, wrapper);
  if (origin.hits !== hits) throw new Error(`${job.tool} reached the origin during replay.`);
  return result;
}

export function printTable(title, head, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  console.log([`\n## ${title}\n`, line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n"));
}

export const whole = (number) => Math.round(number).toLocaleString("en-US");
export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 1 : 0)}x`;
