import { AsyncLocalStorage } from "node:async_hooks";
import type { Tape } from "../engine/tape.ts";
import { patchFetch } from "./fetch/door.ts";
import { shiftClock } from "./node/clock.ts";
import { patchNode } from "./node/install.ts";
import type { Variables } from "./node/link.ts";
import { Patches, refreshNamedImports } from "./node/patch.ts";
import { capture, enclosingScope, runIn, type Scope } from "./node/scope.ts";
import { fallbackScope } from "./node/unclear.ts";
import { LocalLink } from "./socket/local-link.ts";

function enter(scope: Scope, tape: Tape): void {
  if (!capture.patches) {
    capture.patches = new Patches();
    capture.context ??= new AsyncLocalStorage();
    // Inside a wrapped command, the preload has done it.
    if (capture.base.length === 0) patchNode(capture.patches);
    refreshNamedImports();
  }
  patchFetch(capture.patches);
  if (tape.policy.clockOffsetMs !== 0) shiftClock(capture.patches);
  capture.open.add(scope);
  capture.fallback = fallbackScope([...capture.open], capture.base);
}

function leave(scope: Scope): void {
  capture.open.delete(scope);
  capture.closed.add(scope);
  capture.fallback = fallbackScope([...capture.open], capture.base);
  if (capture.open.size > 0) return;
  capture.patches?.undo();
  refreshNamedImports();
  capture.context?.disable();
  capture.patches = undefined;
  capture.era++;
}

/**
 * Runs `callback` with this thread's calls going to `tape`, and those of the workers and child processes that it
 * starts, which get `childVariables` where they have no value of their own. Every ticket is settled when it returns.
 */
export async function captureWithin<Result>(
  tape: Tape,
  childVariables: Variables,
  callback: () => Result | Promise<Result>,
): Promise<Result> {
  const around = enclosingScope() ?? capture.base;
  const link = new LocalLink(tape, childVariables, around);
  const scope = [link, ...around];
  enter(scope, tape);
  try {
    return await runIn(scope, callback);
  } finally {
    await link.close().finally(() => leave(scope));
  }
}
