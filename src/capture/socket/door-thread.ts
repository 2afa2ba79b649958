import { join } from "node:path";
import type { MessagePort, Worker } from "node:worker_threads";
import type { Tape } from "../../engine/tape.ts";
import { OfftapeError } from "../../errors.ts";
import type { Detour, Invitation, SyncSpawn, Variables } from "../node/link.ts";
import { builtin } from "../node/platform.ts";
import { doorsIn, invitationIn } from "../node/variables.ts";
import {
  needsNoAnswer,
  newBell,
  post,
  sleepUntil,
  type TapeCall,
  type TapeChannel,
  withBuffers,
} from "./tape-channel.ts";

export interface ThreadOrder extends TapeChannel {
  readonly job: "doors" | "spawns";
}

export type ThreadReport = TapeCall | { readonly kind: "done"; readonly value?: unknown; readonly failure?: string };

const START_PATIENCE_MS = 60_000;

/** What the native spawn reads. Callers' own options, which may hold functions, are mixed in with these. */
const SPAWN_OPTION = /^(file|args|cwd|envPairs|[ug]id|detached|windows.*|timeout|maxBuffer|killSignal|stdio)$/;

/** While this thread sleeps it serves every tape's threads, since tapes may be nested. */
const threads = new Set<Thread>();
let mainBell: Int32Array | undefined;

/** A worker that does one job, and may call the tape meanwhile. */
class Thread {
  readonly #tape: Tape;
  readonly #worker: Worker;
  readonly #port: MessagePort;
  readonly #doorBell = newBell();
  #report: Extract<ThreadReport, { kind: "done" }> | undefined;

  constructor(job: ThreadOrder["job"], tape: Tape) {
    const { MessageChannel, Worker } = builtin("node:worker_threads");
    const { port1, port2 } = new MessageChannel();
    mainBell ??= newBell();
    const workerData: ThreadOrder = { job, port: port2, policy: tape.policy, mainBell, doorBell: this.#doorBell };
    // The program's own preloads and loaders have no business here.
    const env = { ...process.env, NODE_OPTIONS: "" };
    this.#worker = new Worker(join(__dirname, "door-thread.js"), {
      workerData,
      transferList: [port2],
      env,
      execArgv: [],
    });
    this.#worker.on("error", (error) => tape.tell({ kind: "problem", message: `A door failed: ${error.message}` }));
    this.#worker.unref();
    this.#tape = tape;
    this.#port = port1.on("message", (report) => this.#receive(report));
    this.#port.unref();
    threads.add(this);
  }

  #receive(report: ThreadReport): void {
    if (report.kind === "done") {
      this.#report = report;
      return;
    }
    const answer = Reflect.apply(this.#tape[report.method], this.#tape, withBuffers(report.args));
    if (!needsNoAnswer(report.method)) post(this.#port, this.#doorBell, answer);
  }

  catchUp(): void {
    const { receiveMessageOnPort } = builtin("node:worker_threads");
    for (let next = receiveMessageOnPort(this.#port); next; next = receiveMessageOnPort(this.#port))
      this.#receive(next.message);
  }

  /** Blocks until the worker has done what it was last asked. */
  result(patienceMs?: number): unknown {
    const poll = (): ThreadReport | undefined => {
      for (const thread of threads) thread.catchUp();
      return this.#report;
    };
    sleepUntil(mainBell as Int32Array, poll, patienceMs);
    const { value, failure } = this.#report ?? { failure: "its thread did not start" };
    this.#report = undefined;
    if (failure) throw new OfftapeError("ERR_OFFTAPE_FAILED", `offtape cannot capture a child process: ${failure}`);
    return withBuffers(value);
  }

  ask(order: unknown): void {
    this.#worker.postMessage(order);
  }

  async close(): Promise<void> {
    this.#worker.ref();
    if (this.#worker.threadId !== -1) {
      await new Promise((resolve) => this.#worker.once("exit", resolve).postMessage("close"));
    }
    this.catchUp();
    threads.delete(this);
    this.#port.close();
  }
}

/**
 * The doors for the children of code whose tape lives on this thread. They are on a thread of their own, so they can
 * be opened in the middle of a `spawn`, and stay open while this one waits for a `spawnSync`.
 */
export class DoorThread implements Detour {
  readonly invitation: Invitation;
  readonly #tape: Tape;
  readonly #doors: Thread;
  #spawns: Thread | undefined;

  constructor(tape: Tape) {
    this.#tape = tape;
    this.#doors = new Thread("doors", tape);
    const variables = this.#doors.result(START_PATIENCE_MS) as Variables;
    this.invitation = invitationIn(variables, doorsIn(variables)[0] as Invitation["door"]);
  }

  /** Gives the tape all that the doors have told it so far. */
  catchUp(): void {
    this.#doors.catchUp();
  }

  /** Node's own `spawnSync` runs on a third thread, and this one answers the tape's calls until it returns. */
  spawnSync(options: Parameters<SyncSpawn>[0]): unknown {
    if (!this.#spawns) {
      this.#spawns = new Thread("spawns", this.#tape);
      this.#spawns.result(START_PATIENCE_MS);
    }
    const entries = Object.entries(options).filter(([name]) => SPAWN_OPTION.test(name));
    this.#spawns.ask(Object.fromEntries(entries));
    return this.#spawns.result();
  }

  async close(): Promise<void> {
    await Promise.all([this.#doors.close(), this.#spawns?.close()]);
  }
}
