import { join } from "node:path";
import { fixture, need, quiet, RUNTIMES } from "./runtimes.ts";

const script = join(import.meta.dirname, "../capture/fixtures/driver.mjs");

const row = (runtime, client, command, isSlow) => ({
  name: `${runtime} ${client}`.trim(),
  command,
  isSlow,
  env: quiet,
  prepare: (context) => need(context, runtime),
});

/** The rows of the contract suite for programs that are not Node. */
export const runtimeDrivers = [
  ...["python-3.11", "python-3.14"].flatMap((python) =>
    ["urllib", "requests", "httpx", "aiohttp"].map((client) =>
      row(python, client, [RUNTIMES[python], fixture("driver.py"), client], python !== "python-3.14"),
    ),
  ),
  row("curl", "", ["sh", fixture("driver.sh"), RUNTIMES.curl], false),
  row("go", "net/http", [RUNTIMES.go, "run", fixture("driver.go")], true),
  ...["fetch", "node:http"].map((client) => row("bun", client, [RUNTIMES.bun, script, client], true)),
  row("deno", "fetch", [RUNTIMES.deno, "run", "--no-lock", "--allow-net", script, "fetch"], true),
];
