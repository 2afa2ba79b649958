import type { Worker, WorkerOptions } from "node:worker_threads";
import { codeOf, messageOf } from "../../errors.ts";
import type { Variables } from "./link.ts";
import { isLoaded, type Patches } from "./patch.ts";
import { builtin, realProcess } from "./platform.ts";
import { capture, currentScope } from "./scope.ts";
import { DOORS, joiningVariables, PRELOAD } from "./variables.ts";

/** The variables of this thread's runs. A worker's travel beside its environment, which it may share with its parent. */
export function runVariables(): Variables {
  const given = isLoaded("internal/worker") && builtin("node:worker_threads").getEnvironmentData(DOORS);
  return (given as Variables | undefined) || process.env;
}

/** A worker inherits its parent's flags only if it is given none, and some of them it cannot be given. */
function startWithPreload(start: (execArgv: string[]) => Worker, own: readonly string[] | undefined): Worker {
  const flags = own ?? realProcess.execArgv;
  const withPreload = (kept: readonly string[]): Worker =>
    start(kept.includes(PRELOAD) ? [...kept] : ["--require", PRELOAD, ...kept]);
  try {
    return withPreload(flags);
  } catch (error) {
    if (own || codeOf(error) !== "ERR_WORKER_INVALID_EXEC_ARGV") throw error;
    // These are flags of the whole process, so they apply anyway.
    const refused = messageOf(error).split(/[:,] /);
    return withPreload(flags.filter((flag) => !refused.includes(flag)));
  }
}

export function patchWorkers(patches: Patches): void {
  patches.whenLoaded(["worker_threads"], () => {
    const threads = builtin("node:worker_threads");
    const construct = (
      target: typeof Worker,
      [file, given]: [string, WorkerOptions?],
      subclass: typeof Worker,
    ): Worker => {
      const scope = currentScope();
      const options = given ?? {};
      const start = (changes: WorkerOptions): Worker =>
        Reflect.construct(target, [file, { ...options, ...changes }], subclass);
      if (scope.length === 0) return start({});
      const own = typeof options.env === "object" ? options.env : process.env;
      const added = joiningVariables(
        own,
        scope.map((link) => link.invite()),
      );
      const before = threads.getEnvironmentData(DOORS);
      threads.setEnvironmentData(DOORS, added);
      try {
        if (scope === capture.base && !options.execArgv && typeof options.env !== "object") return start({});
        const env = options.env === threads.SHARE_ENV ? options.env : { ...own, ...added };
        return startWithPreload((execArgv) => start({ env, execArgv }), options.execArgv);
      } finally {
        threads.setEnvironmentData(DOORS, before);
      }
    };
    patches.replace<typeof Worker>(threads, "Worker", (original) => new Proxy(original, { construct }));
  });
}
