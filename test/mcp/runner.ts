import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { listen, origin } from "../support/origin.ts";
import { offtape, scratch } from "../support/run.ts";

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);
export const server = [process.execPath, fixture("server.mjs")];

/** A case that calls a tool. */
export const call = (id, tool, input = {}, assertions = [], more = {}) => ({
  id,
  operation: { type: "callTool", tool, input },
  assertions,
  ...more,
});

/** A folder with `suite.json`, and ways to run it against the fixture server. */
export function project(cases, files = {}) {
  const cwd = scratch({ "suite.json": { cases }, ...files });
  const text = (flags = [], { command = server, ...options } = {}) =>
    offtape(["test", "suite.json", ...flags, "--", ...command], { cwd, ...options });
  return {
    cwd,
    text,
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    rewrite: (changed) => writeFileSync(join(cwd, "suite.json"), JSON.stringify({ cases: changed })),
    /** The `--json` report, with the exit status and the cases by id. */
    async json(flags = [], options = {}) {
      const { status, stdout, stderr } = await text(["--json", ...flags], options);
      if (!stdout) throw new Error(`exit status ${status}: ${stderr}`);
      const report = JSON.parse(stdout);
      const by = Object.fromEntries(report.cases.map((result) => [result.id, result]));
      const statuses = Object.fromEntries(report.cases.map((result) => [result.id, result.status]));
      return { ...report, status, stdout, by, statuses };
    },
  };
}

export async function freePort() {
  const { server, port } = await listen(createServer());
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Stands in for the APIs that the fixture server calls. `config` sends those calls to it. */
export async function apis(answer = () => undefined) {
  const api = await origin((hit, response) => {
    const city = new URL(hit.url, "http://api.test").searchParams.get("city");
    if (city === "Atlantis") response.statusCode = 404;
    return answer(hit) ?? (city ? { city, tempC: 21, sky: "clear" } : { ok: true });
  });
  const upstream = ["https://api.weather.test", "https://api.pay.test"].map((host) => `${host}=${api.url}`);
  return { ...api, config: { "offtape.config.json": { upstream } } };
}
