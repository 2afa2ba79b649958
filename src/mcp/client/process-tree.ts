import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { startProcess } from "../../process/start.ts";
import { readLines, Tail } from "./lines.ts";

/** How long a process gets to end by itself after its stdin is closed, and then after SIGTERM. */
const STDIN_GRACE_MS = 250;
const SIGTERM_GRACE_MS = 2000;
/** How long to wait for the last output of a process whose children still hold its pipes. */
const OUTPUT_GRACE_MS = 100;

const HAS_GROUPS = process.platform !== "win32";

export interface ProcessOptions {
  /** Added to this process's own. */
  readonly environment?: Readonly<Record<string, string>>;
  readonly shell?: boolean;
  /** Also ends a daemon: a descendant that has left the group, and whose parent has ended. */
  readonly endsDaemons?: boolean;
}

/** A child process and everything that it starts. */
export class ProcessTree {
  readonly stderr = new Tail();
  /** Gets each line of stdout. Until it is replaced, they count as log lines. */
  onLine: (line: string) => void = (line) => this.stderr.add(line);
  /** How the process ended, as the rest of a sentence: "exited with status 3". */
  ending: string | undefined;
  /** Settles after the process has ended and its output has been read. */
  readonly ended: Promise<void>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #closed: Promise<unknown>;
  /** Descendants that may have left the process group. */
  #strays: readonly number[] = [];
  /** The name of a variable that only this tree inherits. Nothing else ties a daemon to it. */
  readonly #mark: string | undefined;
  #stopped: Promise<void> | undefined;

  static async start(command: readonly string[], options: ProcessOptions = {}): Promise<ProcessTree> {
    const { environment, shell, endsDaemons } = options;
    const mark = endsDaemons ? `OFFTAPE_TREE_${randomBytes(8).toString("hex")}` : undefined;
    const env = { ...process.env, ...environment, ...(mark && { [mark]: "1" }) };
    // A group of its own, so that one signal reaches the server behind `npx`, `npm run` or a shell.
    const child = await startProcess(command, { env, shell, detached: HAS_GROUPS });
    return new ProcessTree(child as ChildProcessWithoutNullStreams, mark);
  }

  private constructor(child: ChildProcessWithoutNullStreams, mark: string | undefined) {
    this.#mark = mark;
    this.#child = child;
    process.on("exit", this.#kill);
    // A write to a process that has gone fails. Its exit is what gets reported.
    child.stdin.on("error", () => {});
    const onTooLong = (): void => {
      this.ending ??= "wrote a line of over 256 MiB and was stopped";
      this.#kill();
    };
    readLines(child.stdout, (line) => this.onLine(line), onTooLong);
    readLines(child.stderr, (line) => this.stderr.add(line), onTooLong);
    this.#closed = once(child, "close");
    this.ended = once(child, "exit").then(async ([status, signal]) => {
      await settlesWithin(this.#closed, OUTPUT_GRACE_MS);
      this.ending ??= signal ? `was ended by ${signal}` : `exited with status ${status}`;
    });
  }

  get succeeded(): boolean {
    return this.#child.exitCode === 0;
  }

  write(text: string): void {
    this.#child.stdin.write(text);
  }

  closeStdin(): void {
    this.#child.stdin.end();
  }

  /** Ends them all: with `byStdin` first by closing stdin, as MCP asks; then by SIGTERM; then by SIGKILL. */
  stop(byStdin = false): Promise<void> {
    this.#stopped ??= (async (): Promise<void> => {
      this.#strays = descendantsOf(this.#child.pid as number);
      this.closeStdin();
      if (byStdin) await settlesWithin(this.#closed, STDIN_GRACE_MS);
      this.#signal("SIGTERM");
      await settlesWithin(this.#closed, SIGTERM_GRACE_MS);
      this.#kill();
      process.off("exit", this.#kill);
      await this.ended;
      this.#child.stdout.destroy();
      this.#child.stderr.destroy();
    })();
    return this.#stopped;
  }

  readonly #kill = (): void => this.#signal("SIGKILL");

  #signal(signal: NodeJS.Signals): void {
    const pid = this.#child.pid as number;
    // The group has had its SIGTERM, and many programs take a second one as an order to skip their clean-up.
    const strays = signal === "SIGKILL" ? [...this.#strays, ...(this.#mark ? heirsOf(this.#mark) : [])] : [];
    for (const target of [HAS_GROUPS ? -pid : pid, ...strays]) {
      try {
        process.kill(target, signal);
      } catch {
        // It has ended already.
      }
    }
  }
}

export function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const settle = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settle, settle);
  });
}

/** The processes that have this environment variable. Empty where there is no `/proc`. */
function heirsOf(variable: string): number[] {
  const pids = existsSync("/proc/self") ? readdirSync("/proc").map(Number).filter(Number.isInteger) : [];
  return pids.filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`).includes(`${variable}=`);
    } catch {
      return false; // It has ended, or is another user's.
    }
  });
}

/** Empty where there is no `/proc`. */
function descendantsOf(pid: number): number[] {
  try {
    const lists = readdirSync(`/proc/${pid}/task`).map((task) => readFileSync(`/proc/${pid}/task/${task}/children`));
    const children = lists.join(" ").match(/\d+/g)?.map(Number) ?? [];
    return children.flatMap((child) => [child, ...descendantsOf(child)]);
  } catch {
    return [];
  }
}
