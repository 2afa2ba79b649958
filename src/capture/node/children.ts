// A child that is given its own environment would leave the run, so every spawn gets the run's variables back.
import { tellEnvironment } from "./environment.ts";
import type { SyncSpawn, Variables } from "./link.ts";
import type { Method, Patches } from "./patch.ts";
import { builtin, realProcess } from "./platform.ts";
import { capture, currentScope, type Scope } from "./scope.ts";
import { keepingPreload } from "./shells.ts";
import { DOORS, doorsIn, joiningVariables } from "./variables.ts";

/** What Node has made of the arguments of any `spawn`, `exec` or `fork`. */
interface SpawnOptions {
  readonly args?: readonly string[];
  readonly envPairs: string[];
}

function variablesOf({ envPairs = [] }: SpawnOptions): Variables {
  // On Windows a name may start with "=".
  return Object.fromEntries(
    envPairs.map((pair) => [pair.slice(0, pair.indexOf("=", 1)), pair.slice(pair.indexOf("=", 1) + 1)]),
  );
}

function withVariables(options: SpawnOptions, variables: Variables): SpawnOptions {
  return { ...options, envPairs: Object.entries(variables).map(([name, value]) => `${name}=${value}`) };
}

function joining(scope: Scope, options: SpawnOptions): SpawnOptions {
  if (scope.length === 0) return options;
  tellEnvironment(scope);
  const own = variablesOf(options);
  const added = joiningVariables(
    own,
    scope.map((link) => link.invite()),
  );
  const args = options.args && keepingPreload(options.args);
  return withVariables({ ...options, ...(args && { args }) }, { ...own, ...added });
}

/** The native function behind `spawnSync`, `execSync` and `execFileSync`, however and whenever they were imported. */
export function syncSpawner(): { spawn: SyncSpawn } {
  const legacy = realProcess as unknown as { noDeprecation?: boolean; binding(name: string): { spawn: SyncSpawn } };
  if (legacy.noDeprecation) return legacy.binding("spawn_sync");
  // It would warn under --pending-deprecation.
  legacy.noDeprecation = true;
  const spawner = legacy.binding("spawn_sync");
  delete legacy.noDeprecation;
  return spawner;
}

/** A door on this thread could not answer a child that this thread waits for, so that child goes to its detour. */
export function spawnSyncWithDetours(spawn: SyncSpawn, options: SpawnOptions): unknown {
  const own = variablesOf(options);
  const doors = doorsIn(own);
  const blocked = doors.find(({ socket }) => capture.detours.has(socket));
  const detour = blocked && capture.detours.get(blocked.socket)?.();
  if (!detour) return spawn(options);
  const added = joiningVariables({ ...own, [DOORS]: "" }, [detour.invitation]);
  added[DOORS] = JSON.stringify(doors.map((door) => (door === blocked ? detour.invitation.door : door)));
  return spawnSyncWithDetours((next) => detour.spawnSync(next), withVariables(options, { ...own, ...added }));
}

export function patchChildren(patches: Patches): void {
  patches.whenLoaded(["child_process"], () => {
    const { prototype } = builtin("node:child_process").ChildProcess;
    patches.replace<Method<unknown, [SpawnOptions]>>(prototype, "spawn", (spawn) => {
      return function (options) {
        return spawn.call(this, joining(currentScope(), options));
      };
    });
    patches.replace<SyncSpawn>(syncSpawner(), "spawn", (spawn) => (options) => {
      const scope = currentScope();
      return spawnSyncWithDetours(scope[0]?.spawnSync ?? spawn, joining(scope, options));
    });
  });
}
