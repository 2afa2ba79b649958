import type { Tape } from "../../engine/tape.ts";
import { spawnSyncWithDetours, syncSpawner } from "../node/children.ts";
import type { SyncSpawn } from "../node/link.ts";
import { Patches } from "../node/patch.ts";
import { capture } from "../node/scope.ts";
import { DoorThread } from "./door-thread.ts";

let patches: Patches | undefined;

/** Lets this thread `spawnSync` a child of the door at `path`, which is on this thread too. Returns how to close. */
export function offerDetour(path: string, tape: Tape): () => Promise<void> {
  let thread: DoorThread | undefined;
  capture.detours.set(path, () => (thread ??= new DoorThread(tape)));
  if (!patches) {
    patches = new Patches();
    patches.replace<SyncSpawn>(syncSpawner(), "spawn", (spawn) => (options) => spawnSyncWithDetours(spawn, options));
  }
  return async () => {
    capture.detours.delete(path);
    if (capture.detours.size === 0) {
      patches?.undo();
      patches = undefined;
    }
    await thread?.close();
  };
}
