// A tape that lives on the main thread, used from a door thread. The door thread sleeps until each answer comes.
import type { MessagePort } from "node:worker_threads";
import type { Policy, Tape } from "../../engine/tape.ts";
import { builtin } from "../node/platform.ts";

export interface TapeChannel {
  readonly port: MessagePort;
  readonly policy: Policy;
  /** Counts messages to the main thread, which may be asleep itself. */
  readonly mainBell: Int32Array;
  /** Counts answers. */
  readonly doorBell: Int32Array;
}

export interface TapeCall {
  readonly kind: "call";
  readonly method: Exclude<keyof Tape, "policy">;
  readonly args: readonly unknown[];
}

/** The door thread does not wait for these. The main thread may be waiting itself, for a worker that spawns a child. */
export const needsNoAnswer = (method: TapeCall["method"]): boolean => method === "tell" || method === "settle";

export function newBell(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4));
}

export function post(port: MessagePort, bell: Int32Array, message: unknown): void {
  port.postMessage(message);
  Atomics.add(bell, 0, 1);
  Atomics.notify(bell, 0);
}

/** Sleeps until `poll` has something. Undefined if the bell stays silent for `patienceMs`. */
export function sleepUntil<Value>(
  bell: Int32Array,
  poll: () => Value | undefined,
  patienceMs?: number,
): Value | undefined {
  for (;;) {
    const rings = Atomics.load(bell, 0);
    const value = poll();
    if (value !== undefined || Atomics.wait(bell, 0, rings, patienceMs) === "timed-out") return value;
  }
}

/** A Buffer reaches another thread as a plain Uint8Array. */
export function withBuffers<Value>(value: Value): Value {
  if (ArrayBuffer.isView(value)) return Buffer.from(value.buffer, value.byteOffset, value.byteLength) as Value;
  if (typeof value === "object" && value !== null) {
    for (const key of Object.keys(value) as (keyof Value)[]) value[key] = withBuffers(value[key]);
  }
  return value;
}

export function tapeThrough({ port, policy, mainBell, doorBell }: TapeChannel): Tape {
  const { receiveMessageOnPort } = builtin("node:worker_threads");
  const remote =
    (method: TapeCall["method"]) =>
    (...args: unknown[]) => {
      post(port, mainBell, { kind: "call", method, args } satisfies TapeCall);
      if (needsNoAnswer(method)) return undefined;
      return withBuffers(sleepUntil(doorBell, () => receiveMessageOnPort(port))?.message);
    };
  return {
    policy,
    passes: remote("passes"),
    decide: remote("decide"),
    settle: remote("settle"),
    hear: remote("hear"),
    tell: remote("tell"),
  };
}
