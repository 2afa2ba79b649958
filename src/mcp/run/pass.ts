import { messageOf, OfftapeError } from "../../errors.ts";
import type { Connection } from "../client/connect.ts";
import { Server } from "../client/server.ts";
import type { Target } from "../client/target.ts";
import type { Case } from "../suite/suite.ts";
import type { CaseContext, CaseRunner } from "./case-runner.ts";
import { type CaseResult, INTERRUPTED, type OnCase, type Pass, skipped, unrun } from "./results.ts";

export interface PassPlan extends CaseContext {
  readonly target: Target;
  readonly cases: readonly Case[];
  readonly bail: boolean;
  readonly signal: AbortSignal;
}

/** Starts the server, runs the cases on it, and stops it. `onCase` gets each result, skipped ones too. */
export async function runPass(plan: PassPlan, onCase: OnCase): Promise<Pass> {
  const { target, traffic, cases, signal } = plan;
  const server = await Server.start(traffic.attach(target), traffic.environment);
  try {
    // The MCP client is the slowest thing to load, so it loads while the server starts.
    const { CaseRunner } = await import("./case-runner.ts");
    let connection: Connection;
    try {
      connection = await server.connect(signal);
    } catch (error) {
      if (error instanceof OfftapeError) throw error;
      const wasRunning = !server.ending;
      await server.stop();
      const ending = wasRunning && server.ending ? `\nWhen it was stopped, it ${server.ending}.` : "";
      const problems = signal.aborted ? [] : [messageOf(error) + ending];
      return { ...unrun(cases, "no connection to the server", onCase), problems, output: server.output() };
    }

    const { client } = connection;
    const { name, version } = client.getServerVersion() ?? {};
    const info = { name, version, protocol: client.getNegotiatedProtocolVersion() };
    const runner = new CaseRunner(server, connection, plan);
    const problems = await runner.prepare(target.startTimeoutMs);
    const results = await runCases(runner, plan, onCase);
    const hasCrashed = server.ending !== undefined && !server.succeeded;
    if (hasCrashed && !results.some(lostServer)) problems.push(`The server ${server.ending}.`);
    await server.stop();

    const output = server.output();
    const notices = output.stdout ? [`The server printed junk on stdout. At the end it ${server.ending}.`] : [];
    const tools = [...connection.tools.keys()];
    return { results, server: info, tools, problems, notices, output: problems[0] || notices[0] ? output : undefined };
  } finally {
    await server.stop();
  }
}

const lostServer = ({ failures }: CaseResult): boolean => failures.some(({ check }) => check === "server");

async function runCases(
  runner: CaseRunner,
  { cases, bail, traffic, signal }: PassPlan,
  onCase: OnCase,
): Promise<CaseResult[]> {
  const results: CaseResult[] = [];
  for (const testCase of cases) {
    const last = results.at(-1);
    const reason =
      (signal.aborted && INTERRUPTED) ||
      (last && lostServer(last) && "the server has ended") ||
      (bail && (last?.status === "failed" || traffic.hasMissed()) && "--bail stopped the run");
    if (reason) return [...results, ...unrun(cases.slice(results.length), reason, onCase).results];
    const ran = await runner.run(testCase);
    const result = signal.aborted ? skipped(testCase, INTERRUPTED) : ran;
    results.push(result);
    onCase(result);
  }
  return results;
}
