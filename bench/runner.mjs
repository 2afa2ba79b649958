// What `offtape test` adds to each case, against a bare client that only sends the same requests.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { cli, folder, inTurn, node, printTable } from "./measure.mjs";

const CASES = 1000;
const server = join(import.meta.dirname, "minimal-server.cjs");

// The server's one tool fetches a URL. A data URL keeps the network out of the figure.
const inputOf = (n) => ({ url: `data:application/json,{"n":${n}}` });

function offtape(count) {
  const cases = Array.from({ length: count }, (_, n) => ({
    id: `case-${n}`,
    operation: { type: "callTool", tool: "get", input: inputOf(n) },
    assertions: [
      { type: "isError", expected: false },
      { type: "equals", path: "n", expected: n },
      { type: "bodyMatchesSchema", schema: { type: "object", properties: { n: { const: n } }, required: ["n"] } },
    ],
  }));
  writeFileSync(join(folder, `${count}.suite.json`), JSON.stringify({ cases }));
  return async () => {
    const { stdout } = await node(cli, "test", `${count}.suite.json`, "--", process.execPath, server);
    if (!stdout.includes(`${count} passed`)) throw new Error(stdout);
  };
}

const bare = (count) => async () => {
  const child = spawn(process.execPath, [server]);
  const lines = createInterface({ input: child.stdout });
  for (let id = 0; id < count; id++) {
    const params = { name: "get", arguments: inputOf(id) };
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params })}\n`);
    const [line] = await once(lines, "line");
    if (JSON.parse(JSON.parse(line).result.content[0].text).n !== id) throw new Error(line);
  }
  child.stdin.end();
  await once(child, "close");
};

/** The time for one more case: that of a long run less that of a run of one case, which holds the start-up. */
function perCase(contender) {
  const [short, long] = [contender(1), contender(1 + CASES)];
  return async () => {
    const start = performance.now();
    await short();
    const middle = performance.now();
    await long();
    return { ms: (performance.now() - middle - (middle - start)) / CASES };
  };
}

export async function runner() {
  const results = await inTurn({ ours: perCase(offtape), floor: perCase(bare) });
  const [ours, floor] = [results.ours.ms, results.floor.ms];
  printTable(
    "The MCP test runner",
    ["ms a case", "`offtape test`", "a bare client", "added"],
    [["1,000 cases with three assertions each", ...[ours, floor, ours - floor].map((ms) => ms.toFixed(2))]],
  );
}
