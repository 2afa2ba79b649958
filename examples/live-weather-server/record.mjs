// Records the suite against the stand-in.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startStandIn } from "./stand-in.mjs";

const { server, flags } = await startStandIn();
const test = ["test", "weather.suite.json", "--record-session", "weather.session.db", ...flags];
const offtape = spawn(process.execPath, ["../../dist/cli.js", ...test, "--", "node", "server.mjs"], {
  cwd: import.meta.dirname,
  stdio: "inherit",
});
const [status] = await once(offtape, "exit");
process.exitCode = status ?? 1;
server.close();
