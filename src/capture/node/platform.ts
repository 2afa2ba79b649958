import { runInThisContext } from "node:vm";

/** Jest gives each test file its own copies of `globalThis` and `process`. Node's modules use the originals. */
export const realGlobal: typeof globalThis = runInThisContext("globalThis");
export const realProcess: NodeJS.Process = realGlobal.process;

if (!realProcess.getBuiltinModule) {
  throw new Error(`offtape needs Node 20.19 or later, and ${realProcess.execPath} is ${realProcess.version}.`);
}

/** Loads one of Node's modules at the moment of need. An import would load it in every wrapped program. */
export const builtin: NodeJS.Process["getBuiltinModule"] = realProcess.getBuiltinModule;

/** Taken now, before a test installs fake timers. */
export const { setImmediate, setTimeout, setInterval, clearInterval } = builtin("node:timers");

export const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** The value that Node or undici keeps on `owner` under a private symbol. */
export function hidden<Value>(owner: object, description: string): Value | undefined {
  const key = Object.getOwnPropertySymbols(owner).find((symbol) => symbol.description === description);
  return key && Reflect.get(owner, key);
}

/** Gives one object its own `members`, over any getters that it inherits. */
export function override(target: object, members: object): void {
  for (const [name, value] of Object.entries(members)) {
    Object.defineProperty(target, name, { value, configurable: true, writable: true });
  }
}
