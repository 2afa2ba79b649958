// Runs cases of one target in the working folder, and prints the number of each before it starts.
// Arguments: TARGET SEED FIRST LAST
import { readdirSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { randomFor } from "../random.ts";
import { bodies } from "./bodies.ts";
import { configs, mocks, suites } from "./documents.ts";
import { doors } from "./doors.ts";
import { importers } from "./importers.ts";
import { cassettes, databases } from "./stores.ts";

const MOST_CPU_MS = 3000;
const LONGEST_WAIT_MS = 30_000;
const MOST_FAILURES = 5;
/** Node opens some descriptors on first use, and keeps them. */
const WARM_UP_CASES = 50;

const TARGETS = { configs, suites, mocks, cassettes, databases, importers, bodies, doors };

const print = (line) => writeSync(1, `${line}\n`);

async function descriptorCount() {
  await sleep(100);
  return readdirSync("/proc/self/fd").length;
}

async function main([target, seed, first, last]) {
  const [verdicts, failures] = [{}, []];
  let before = await descriptorCount();
  const fail = (number, error) => failures.push(`case ${number}: ${String(error.stack ?? error).slice(0, 1200)}`);
  let number = Number(first);
  process.on("uncaughtException", (error) => fail(`${number}, uncaught`, error));
  for (; number <= Number(last) && failures.length < MOST_FAILURES; number++) {
    if (number === WARM_UP_CASES) before = await descriptorCount();
    print(number);
    const started = process.cpuUsage();
    let timer: NodeJS.Timeout;
    const hung = new Promise((_, reject) => (timer = setTimeout(reject, LONGEST_WAIT_MS, "it never ended")));
    try {
      const verdict = await Promise.race([TARGETS[target](randomFor(seed, target, number)), hung]);
      verdicts[verdict] = (verdicts[verdict] ?? 0) + 1;
    } catch (error) {
      fail(number, error);
    }
    clearTimeout(timer);
    const cpuMs = process.cpuUsage(started).user / 1000;
    if (cpuMs > MOST_CPU_MS) fail(number, `it took ${cpuMs} ms of CPU`);
  }
  print(JSON.stringify({ verdicts, failures, newDescriptors: (await descriptorCount()) - before }));
}

main(process.argv.slice(2));
