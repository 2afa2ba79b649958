import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { stringify } from "yaml";
import { codeOf, messageOf, OfftapeError } from "../../errors.ts";
import { isYamlPath } from "../../input/document.ts";
import type { Settings } from "../../options/options.ts";
import { counted, printable } from "../../report/terminal.ts";
import type { Target } from "../client/target.ts";
import { withConnection } from "../client/with-connection.ts";
import { Secrets } from "../run/secrets.ts";
import type { SuiteFile } from "../suite/schema.ts";
import { casesFor } from "./cases.ts";

/** Lists the server's tools, calls none of them, and writes a suite to `path`, which must be new. */
export async function generate(path: string, target: Target, settings: Settings): Promise<void> {
  if (!isYamlPath(path) && !/\.json$/i.test(path)) {
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `${path}: a suite's name ends in .json, .yaml or .yml.`);
  }
  if (existsSync(path)) throw alreadyExists(path);

  const { mask } = new Secrets(settings, target);

  const { name, tools } = await withConnection(target, mask, async (connection) => {
    if (connection.client.getServerCapabilities()?.tools) await connection.list("tools", target.startTimeoutMs);
    // By name, since a server may list its tools in any order.
    const tools = [...connection.tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    return { name: connection.client.getServerVersion()?.name || "server", tools };
  });
  if (tools.length === 0)
    throw new OfftapeError("ERR_OFFTAPE_FAILED", "the server has no tools, so no suite was written.");

  const { cases, gaps } = casesFor(tools, mask);
  writeNew(path, { schemaVersion: 1, id: name, name, cases });

  const called = new Set(cases.map(({ operation }) => operation.tool));
  const writers = tools.flatMap((tool) => (called.has(tool.name) && !tool.annotations?.readOnlyHint ? tool.name : []));
  const lines = [`Wrote ${path}: ${counted(cases.length, "case")} for ${counted(tools.length, "tool")}.`];
  lines.push(...gaps.map((gap) => `  ${mask(gap)}`));
  if (writers.length > 0) {
    lines.push(`Read it before you run it. It calls tools that are not marked read-only: ${writers.join(", ")}.`);
  }
  process.stdout.write(`${printable(lines.join("\n"))}\n`);
}

function writeNew(path: string, suite: SuiteFile): void {
  const text = isYamlPath(path)
    ? stringify(suite, { aliasDuplicateObjects: false })
    : `${JSON.stringify(suite, null, 2)}\n`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    if (codeOf(error) === "EEXIST" && existsSync(path)) throw alreadyExists(path);
    throw new OfftapeError("ERR_OFFTAPE_WRITE", `${path}: cannot write the suite: ${messageOf(error)}`);
  }
}

function alreadyExists(path: string): OfftapeError {
  return new OfftapeError(
    "ERR_OFFTAPE_USAGE",
    `${path} exists, and generate overwrites nothing. Choose another --out.`,
  );
}
