// Runs the regression test against the stand-in: node go-live.mjs record|drift|live [API VERSION]
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { startStandIn } from "./stand-in.mjs";

const [mode, version] = process.argv.slice(2);
const apiKey = randomUUID();
const { server, url } = await startStandIn({ apiKey, version, steady: mode === "record" });

const test = spawn(process.execPath, ["--test", "--test-reporter=spec", "refund.test.mjs"], {
  cwd: import.meta.dirname,
  env: { ...process.env, OFFTAPE_MODE: mode, ORDERS_API_KEY: apiKey, ORDERS_UPSTREAM: url },
  stdio: "inherit",
});
const [status] = await once(test, "exit");
process.exitCode = status ?? 1;
server.close();
