// Whole processes, against `node -e 0`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cli, folder, inTurn, node, origin, printTable, replay, times } from "./measure.mjs";

const ROUNDS = 21;

const timed =
  (...args) =>
  async () => {
    const start = performance.now();
    await node(...args);
    return { ms: performance.now() - start };
  };

export async function startUp() {
  const cases = Array.from({ length: 10 }, (_, n) => ({
    id: `case-${n}`,
    name: `Case ${n}`,
    operation: { type: "callTool", tool: "get", input: { url: `${origin.url}/small/items/${n}` } },
    assertions: [
      { type: "bodyMatchesSchema", schema: { type: "object", properties: { n: { const: n } }, required: ["n"] } },
    ],
  }));
  writeFileSync(join(folder, "suite.json"), JSON.stringify({ schemaVersion: 1, id: "bench", name: "Bench", cases }));
  const server = ["--", process.execPath, join(import.meta.dirname, "minimal-server.cjs")];
  const nothing = ["--", process.execPath, "-e", "0"];
  await node(cli, "test", "suite.json", "--record-session", "suite.db", ...server);
  for (const file of ["empty.db", "empty.json"]) await node(cli, "record", file, ...nothing);

  const results = await inTurn(
    {
      "`node -e 0`": timed("-e", "0"),
      "`offtape replay FILE.db -- node -e 0`": timed(cli, "replay", "empty.db", ...nothing),
      "`offtape replay FILE.json -- node -e 0`": timed(cli, "replay", "empty.json", ...nothing),
      "`offtape test`, 10 cases, replayed": timed(cli, "test", "suite.json", "--session", "suite.db", ...server),
    },
    ROUNDS,
  );
  const base = results["`node -e 0`"].ms;
  printTable(
    "Start-up",
    ["Whole process", "ms", "× `node -e 0`"],
    Object.entries(results).map(([name, { ms }]) => [name, ms.toFixed(0), times(ms / base)]),
  );

  const opening = (tool) => async () => {
    const { importMs, openMs } = await replay({ tool, client: "fetch", workload: "small", calls: 10 });
    return { ms: importMs + openMs };
  };
  const { offtape, nock } = await inTurn({ offtape: opening("offtape"), nock: opening("nock") }, ROUNDS);
  printTable(
    "Opening",
    ["ms", "offtape", "nock"],
    [
      [
        "import, and open 10 interactions",
        offtape.ms.toFixed(0),
        `${nock.ms.toFixed(0)} (${times(nock.ms / offtape.ms)})`,
      ],
    ],
  );
}
