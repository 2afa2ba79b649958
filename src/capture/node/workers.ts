import type { MessagePort, Worker, WorkerOptions } from "node:worker_threads";
import { codeOf, messageOf } from "../../errors.ts";
import type { Variables } from "./link.ts";
import { isLoaded, type Method, type Patches } from "./patch.ts";
import { builtin, realProcess } from "./platform.ts";
import { capture, currentScope, type Scope } from "./scope.ts";
import { DOORS, joiningVariables, PRELOAD } from "./variables.ts";

/** The variables of this thread's runs. A worker's travel beside its environment, which it may share with its parent. */
export function runVariables(): Variables {
  const given = isLoaded("internal/worker") && builtin("node:worker_threads").getEnvironmentData(DOORS);
  return { ...process.env, ...(given as Variables | undefined) };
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

function joining(scope: Scope, own: Variables): Record<string, string> {
  return joiningVariables(
    own,
    scope.map((link) => link.invite()),
  );
}

function patchConstructor(patches: Patches): void {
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
    const added = joining(scope, own);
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
}

/** The first message that Node sends a worker. `filename` is code, unless `doEval` is false. */
interface StartOrder {
  readonly type: string;
  readonly filename: string;
  readonly doEval: false | string;
  readonly environmentData: Map<string, unknown>;
}

/** Names the file that a worker runs once it has run the preload in that file's place. */
const WORKER_FILE = "OFFTAPE_WORKER_FILE";

function throughPreload({ filename, doEval }: StartOrder): Pick<StartOrder, "filename" | "doEval"> {
  if (doEval === false) return { doEval, filename: PRELOAD };
  const path = JSON.stringify(PRELOAD);
  if (doEval === "classic") {
    // It goes after any directive, and adds no line.
    const load = `process.getBuiltinModule("module").createRequire(${path})(${path});`;
    return { doEval, filename: filename.replace(/^(\s*(["'])use strict\2)?/, (directive) => `${directive};${load}`) };
  }
  const preloadUrl = JSON.stringify(builtin("node:url").pathToFileURL(PRELOAD).href);
  const code = `import ${preloadUrl}; ${doEval === "module" ? filename : `import ${JSON.stringify(filename)}`}`;
  return { doEval, filename: doEval === "module" ? code : `data:text/javascript,${encodeURIComponent(code)}` };
}

/** Code that took `Worker` before the tape opened still has Node's own. Only its order to start can be changed. */
function patchStartOrders(patches: Patches): void {
  const threads = builtin("node:worker_threads");
  const inherited = threads.getEnvironmentData(DOORS);
  type Post = Method<MessagePort, [StartOrder?, unknown?]>;
  patches.replace<Post>(threads.MessagePort.prototype, "postMessage", (post) => {
    return function (...args) {
      const [order, transfers] = args;
      const isStart = order?.type === "loadScript" && order.environmentData && order.doEval !== "internal";
      const scope = isStart && threads.getEnvironmentData(DOORS) === inherited ? currentScope() : [];
      if (!order || scope.length === 0) return post.apply(this, args);
      const environmentData = new Map(order.environmentData).set(DOORS, joining(scope, process.env));
      if (order.doEval === false) environmentData.set(WORKER_FILE, order.filename);
      return post.call(this, { ...order, ...throughPreload(order), environmentData }, transfers);
    };
  });
}

/** In a worker that was ordered to run the preload, carries on with the file that it was started for. */
export function runWorkerFile(): void {
  const threads = builtin("node:worker_threads");
  process.argv[1] = threads.getEnvironmentData(WORKER_FILE) as string;
  builtin("node:module").runMain();
}

export function patchWorkers(patches: Patches): void {
  if (capture.patches && isLoaded("worker_threads")) patchStartOrders(patches);
  patches.whenLoaded(["worker_threads"], () => patchConstructor(patches));
}
