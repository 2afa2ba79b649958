import { connect as connectSocket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { OfftapeError } from "../../errors.ts";
import { addressOf } from "../../interaction/address.ts";
import type { Connection } from "./connect.ts";
import { ProcessTree, settlesWithin } from "./process-tree.ts";
import { StdioTransport } from "./stdio-transport.ts";
import type { Target } from "./target.ts";

const POLL_MS = 20;
const CONNECT_MS = 1000;
/** Over HTTP, a dead server's socket can close a moment before its exit is known. */
const EXIT_LAG_MS = 150;

/** What a server printed, unmasked. */
export interface ServerOutput {
  readonly stderr: string;
  /** The lines on a stdio server's stdout that were not MCP messages. */
  readonly stdout: string;
}

/** An MCP server for one run: the process, if the target has a command, and one connection to it. */
export class Server {
  readonly #target: Target;
  readonly #process: ProcessTree | undefined;
  readonly #stdio: StdioTransport | undefined;
  #connection: Connection | undefined;

  /** Starts the command. `connect` comes apart from this, so that the client loads while the server does. */
  static async start(target: Target, environment?: Readonly<Record<string, string>>): Promise<Server> {
    const { command, url } = target;
    if (command.length === 0) return new Server(target);
    if (url && (await isListening(url))) {
      const message = `something is listening at ${url.host} already, and would be tested in place of the command.`;
      throw new OfftapeError("ERR_OFFTAPE_USAGE", `${message} Stop it, or use another port.`);
    }
    return new Server(target, await ProcessTree.start(command, { environment, endsDaemons: true }));
  }

  private constructor(target: Target, process?: ProcessTree) {
    this.#target = target;
    this.#process = process;
    this.#stdio = process && !target.url ? new StdioTransport(process) : undefined;
  }

  /** How the process ended, if it has: "exited with status 3". */
  get ending(): string | undefined {
    return this.#process?.ending;
  }

  get succeeded(): boolean {
    return this.#process?.succeeded === true;
  }

  /** Rejects with an error whose message is for the user, once masked. */
  async connect(signal: AbortSignal): Promise<Connection> {
    const { connect, explain, isTimeout, protocolErrorOf } = await import("./connect.ts");
    const { url, startTimeoutMs } = this.#target;
    const deadline = performance.now() + startTimeoutMs;
    try {
      while (url && this.#process && !(await isListening(url))) {
        if (this.ending || performance.now() > deadline) throw new Error(`Nothing is listening at ${url.host}.`);
        await sleep(POLL_MS, undefined, { signal });
      }
      this.#connection = await connect(this.#target, this.#stdio, signal);
      if (url) void this.#process?.ended.then(() => this.#connection?.client.close());
      return this.#connection;
    } catch (error) {
      if (error instanceof OfftapeError) throw error;
      const ending = protocolErrorOf(error) ? undefined : await this.endingAfterError();
      if (ending) throw new Error(`The server ${ending} before the handshake.`);
      const advice =
        isTimeout(error) || performance.now() > deadline
          ? ` Raise --start-timeout if it needs over ${startTimeoutMs} ms.`
          : "";
      throw new Error(`The handshake failed. ${explain(error)}${advice}`);
    }
  }

  async endingAfterError(): Promise<string | undefined> {
    if (this.#process && this.#target.url) await settlesWithin(this.#process.ended, EXIT_LAG_MS);
    return this.ending;
  }

  /** Returns a function that gives what has been printed since this call. */
  watchOutput(): () => ServerOutput {
    const [stderr, stdout] = [this.#process?.stderr, this.#stdio?.stray];
    const [stderrCount, stdoutCount] = [stderr?.count, stdout?.count];
    return () => ({ stderr: stderr?.since(stderrCount) ?? "", stdout: stdout?.since(stdoutCount) ?? "" });
  }

  output(): ServerOutput {
    return { stderr: this.#process?.stderr.since() ?? "", stdout: this.#stdio?.stray.since() ?? "" };
  }

  async stop(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    await connection?.close();
    await this.#process?.stop(this.#stdio !== undefined);
  }
}

function isListening(url: URL): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connectSocket({
      ...addressOf(url.origin),
      timeout: CONNECT_MS,
    });
    for (const event of ["connect", "error", "timeout"]) {
      socket.on(event, () => {
        socket.destroy();
        resolve(event === "connect");
      });
    }
  });
}
