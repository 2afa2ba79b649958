import { setImmediate as nextTurn } from "node:timers/promises";
import type { Tool } from "@modelcontextprotocol/client";
import type { HttpRequest } from "../../interaction/types.ts";
import { type Connection, explain, isTimeout, protocolErrorOf } from "../client/connect.ts";
import type { Server } from "../client/server.ts";
import { type JsonSchema, type SchemaChecker, schemaChecker } from "../json-schema.ts";
import { valueAt } from "../json-value.ts";
import { type Answer, type Failure, textAnswer } from "../suite/answer.ts";
import { ASSERTIONS, type Evidence, schemaFailures } from "../suite/assertions.ts";
import { OPERATIONS } from "../suite/operations.ts";
import { parsePath } from "../suite/paths.ts";
import { withSaved } from "../suite/saved.ts";
import type { Case } from "../suite/suite.ts";
import type { Variant } from "../suite/variants.ts";
import { type CaseResult, type CheckFailure, skipped } from "./results.ts";
import type { Secrets } from "./secrets.ts";
import type { Snapshots } from "./snapshots.ts";
import type { Traffic } from "./traffic.ts";

export interface CaseContext {
  readonly traffic: Traffic;
  readonly secrets: Secrets;
  readonly snapshots: Snapshots;
  readonly keepAnswers: boolean;
}

const named = (check: string, failures: readonly Failure[]): CheckFailure[] =>
  failures.map((failure) => ({ check, ...failure }));

/** Runs cases in turn on one connection, and holds the values that they save. */
export class CaseRunner {
  readonly #server: Server;
  readonly #connection: Connection;
  readonly #context: CaseContext;
  readonly #saved = new Map<string, unknown>();
  readonly #outputCheckers = new WeakMap<Tool, SchemaChecker>();

  constructor(server: Server, connection: Connection, context: CaseContext) {
    this.#server = server;
    this.#connection = connection;
    this.#context = context;
  }

  /**
   * Lists the tools, for their output schemas. It happens before any case, so that the HTTP calls that it may cause
   * are the same whichever cases run. Gives the problem, if there is one.
   */
  async prepare(timeoutMs: number): Promise<string[]> {
    try {
      await this.#connection.refreshTools(timeoutMs);
      return [];
    } catch (error) {
      return [`Listing the server's tools failed. ${explain(error)}`];
    }
  }

  async run(testCase: Case): Promise<CaseResult> {
    const result = await this.#attempt(testCase);
    // This also drops what an earlier case saved under the same name, which must not stand in for it.
    if (result.status !== "passed") for (const name of Object.keys(testCase.save)) this.#saved.delete(name);
    return result;
  }

  async #attempt(testCase: Case): Promise<CaseResult> {
    const { traffic, secrets, keepAnswers } = this.#context;
    for (const [name, saver] of testCase.needs) {
      if (!this.#saved.has(name)) return skipped(testCase, `case "${saver.id}" did not save "${name}"`);
    }
    const operation = this.#filled(testCase, testCase.operation);
    const assertions = testCase.assertions.map((assertion) => this.#filled(testCase, assertion));

    const started = performance.now();
    const outputSince = this.#server.watchOutput();
    const calls = traffic.enter(testCase.id);
    let answer: Answer | undefined;
    let failures: CheckFailure[];
    try {
      secrets.learn(JSON.stringify(operation));
      setImmediate(secrets.catchUp);
      answer = await this.#perform(operation, testCase.timeoutMs);
      secrets.learn(JSON.stringify([answer.$body, answer.$result.structuredContent, answer.$result.data]));
      failures = [...this.#checkOutput(operation, answer), ...this.#assert(testCase, assertions, answer, calls)];
      if (failures.length === 0) failures = this.#save(testCase, answer);
    } catch (error) {
      failures = [await this.#failureOf(error, testCase)];
    }
    const misses = traffic.leave();
    const result = { case: testCase, durationMs: performance.now() - started, failures, misses };
    const kept = keepAnswers ? answer : undefined;
    if (failures.length + misses.length === 0) return { ...result, status: "passed", answer: kept };
    // Stderr is another pipe, so what was logged just before the answer may not have been read yet.
    await nextTurn();
    // The cause of a crash or a hang may have been logged long before.
    const output = answer ? outputSince() : this.#server.output();
    return { ...result, status: "failed", answer: kept, output };
  }

  #filled({ needs }: Case, variant: Variant): Variant {
    return needs.size > 0 ? withSaved(variant, this.#saved) : variant;
  }

  async #perform(operation: Variant, timeoutMs: number): Promise<Answer> {
    if (operation.type === "callTool") await this.#connection.refreshTools(timeoutMs, operation.tool as string);
    try {
      return (await OPERATIONS[operation.type]?.perform(operation, this.#connection, timeoutMs)) as Answer;
    } catch (error) {
      const refusal = protocolErrorOf(error);
      if (!refusal) throw error;
      return textAnswer("protocolError", refusal, String(refusal.message));
    }
  }

  #checkOutput(operation: Variant, { kind, $result }: Answer): CheckFailure[] {
    const tool = this.#connection.tools.get(operation.tool as string);
    if (kind !== "result" || !tool?.outputSchema) return [];
    if ($result.structuredContent === undefined) {
      return [{ check: "outputSchema", message: "The tool declares an outputSchema, and sent no structuredContent." }];
    }
    const check = this.#outputCheckers.get(tool) ?? schemaChecker(tool.outputSchema as JsonSchema);
    this.#outputCheckers.set(tool, check);
    return named("outputSchema", schemaFailures(check, $result.structuredContent, ["$result", "structuredContent"]));
  }

  #assert({ id, ignore }: Case, assertions: Variant[], answer: Answer, calls: readonly HttpRequest[]): CheckFailure[] {
    const { kind, $body, $result } = answer;
    if (kind !== "result" && !assertions.some(({ type }) => ASSERTIONS[type]?.judges?.includes(kind))) {
      const error = kind === "toolError" ? "a tool error" : `protocol error ${$result.code}`;
      const message = `The server answered with ${error}, which no assertion expects.`;
      return [{ check: "operation", message, actual: $body }];
    }
    const { snapshots, secrets } = this.#context;
    const evidence: Evidence = {
      answer,
      calls,
      snapshot: (steps, more) => snapshots.compare(id, answer, steps, [...ignore, ...more], secrets),
    };
    return assertions.flatMap((given) => named(given.type, ASSERTIONS[given.type]?.check(given, evidence) ?? []));
  }

  #save({ save }: Case, answer: Answer): CheckFailure[] {
    return Object.entries(save).flatMap(([name, path]) => {
      const value = valueAt(answer, parsePath(path));
      if (value === undefined) {
        return [{ check: "save", message: `There is nothing at ${path} to save as "${name}".`, actual: answer.$body }];
      }
      this.#saved.set(name, value);
      return [];
    });
  }

  async #failureOf(error: unknown, { timeoutMs }: Case): Promise<CheckFailure> {
    if (isTimeout(error)) return { check: "timeout", message: `No answer within ${timeoutMs} ms (timeoutMs).` };
    const ending = await this.#server.endingAfterError();
    return ending
      ? { check: "server", message: `The server ${ending}.` }
      : { check: "operation", message: explain(error) };
  }
}
