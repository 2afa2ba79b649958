import { performance } from "node:perf_hooks";
import timers from "node:timers";

// Taken now, from the modules: a test's fake timers replace the globals, and some replace these exports too.
const { setTimeout, clearTimeout } = timers;

/** Gives the whole milliseconds since it was made. */
export type Stopwatch = () => number;

export function stopwatch(): Stopwatch {
  const start = performance.now();
  return () => Math.round(performance.now() - start);
}

/** Returns a function that cancels the call. */
export function after(ms: number, callback: () => void): () => void {
  const timer = setTimeout(callback, ms);
  return () => clearTimeout(timer);
}

export function onAbort(signal: AbortSignal, listener: () => void): void {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener, { once: true });
}

export const aborted = (signal: AbortSignal): Promise<void> => new Promise((resolve) => onAbort(signal, resolve));

/** Waits for `ms`, or until `signal` aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> | undefined {
  if (ms <= 0 || signal.aborted) return undefined;
  return new Promise((resolve) => {
    const finish = (): void => {
      cancel();
      signal.removeEventListener("abort", finish);
      resolve();
    };
    const cancel = after(ms, finish);
    signal.addEventListener("abort", finish);
  });
}
