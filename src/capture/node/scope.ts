import type { AsyncLocalStorage } from "node:async_hooks";
import type { DoorEvent } from "../../engine/tape.ts";
import type { Detour, Link } from "./link.ts";
import type { Patches } from "./patch.ts";
import { builtin } from "./platform.ts";

/** The runs that a piece of code is inside, innermost first. Empty outside any. */
export type Scope = readonly Link[];

interface Capture {
  /** The runs that this whole process is inside. */
  base: Scope;
  /** The scopes of the tapes that are open in this process. */
  readonly open: Set<Scope>;
  /** Timers and sockets carry a scope's context long after its tape has closed. */
  readonly closed: WeakSet<Scope>;
  /**
   * Enabled only while a tape is open, since it slows every promise on Node 20 and 22. It is never replaced: there, each
   * new storage would leave its last scope, with the whole tape, on timers that live for ever.
   */
  context?: AsyncLocalStorage<{ readonly scope: Scope; readonly era: number }>;
  /** How often the last tape has closed. A context from an earlier era names no scope. */
  era: number;
  /** What to undo when the last tape closes. */
  patches?: Patches | undefined;
  /** For each socket door on this thread, by its path: the same tape's doors on a thread that a spawn cannot block. */
  readonly detours: Map<string, () => Detour>;
  /** While a tape is open, the scope of code whose context names none. */
  fallback?: Scope | undefined;
}

const KEY = Symbol.for("offtape.capture.1");

/** The preload, the library and each Jest file load their own copy of this file, but share Node's modules. */
function sharedCapture(): Capture {
  const home = builtin("node:vm");
  if (!(KEY in home))
    Object.defineProperty(home, KEY, {
      value: { base: [], era: 0, open: new Set(), closed: new WeakSet(), detours: new Map() },
    });
  return Reflect.get(home, KEY);
}

export const capture: Capture = sharedCapture();

/** The scope that the async context names, if it is still open. */
export function enclosingScope(): Scope | undefined {
  const store = capture.context?.getStore();
  return store?.era === capture.era && !capture.closed.has(store.scope) ? store.scope : undefined;
}

export function currentScope(): Scope {
  return enclosingScope() ?? capture.fallback ?? capture.base;
}

export function runIn<Result>(scope: Scope, action: () => Result): Result {
  const { context, patches, era } = capture;
  return context && patches ? context.run({ scope, era }, action) : action();
}

/** The run that takes HTTP to this address. What an inner run lets through is still the outer run's business. */
export function linkFor(scope: Scope, host: string, port: number): Link | undefined {
  return scope.find((link) => (link.proxyPort === port && host === "127.0.0.1") || !link.passes(host, port));
}

export function tellAll(scope: Scope, event: DoorEvent): void {
  for (const link of scope) link.tell(event);
}

/** Counts a miss, and gives the error for the client. */
export function refuse(link: Link, url: string, reason: string): Error {
  link.tell({ kind: "refused", method: "CONNECT", url, reason });
  return Object.assign(new Error(`offtape refused ${url}: ${reason}`), { code: "ERR_OFFTAPE_MISS" });
}
