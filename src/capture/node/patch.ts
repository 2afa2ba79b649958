import { builtin, realProcess } from "./platform.ts";

export type Undo = () => void;

/** A method of Node's, as a patch sees it. */
export type Method<Self, Args extends unknown[], Result = unknown> = (this: Self, ...args: Args) => Result;

const PREFIX = "NativeModule ";
const loadList = (realProcess as unknown as { moduleLoadList?: string[] }).moduleLoadList;

export function isLoaded(id: string): boolean {
  return loadList?.includes(PREFIX + id) ?? true;
}

/** A set of changes to Node that can be taken back. */
export class Patches {
  isUndone = false;
  readonly #undos: Undo[] = [];
  readonly #waiting = new Map<string, (() => void)[]>();

  onUndo(undo: Undo): void {
    this.#undos.push(undo);
  }

  /** Someone may keep the replacement, or wrap it in turn, so it must do nothing special when no tape is open. */
  replace<Value extends object>(owner: object, name: string, wrap: (original: Value) => Value): void {
    const original: Value = Reflect.get(owner, name);
    const before = Object.getOwnPropertyDescriptor(owner, name);
    const replacement = wrap(original);
    // `util.promisify` reads symbols on the function.
    for (const key of [...Object.getOwnPropertySymbols(original), "name", "length"]) {
      Object.defineProperty(replacement, key, Object.getOwnPropertyDescriptor(original, key) ?? {});
    }
    const enumerable = before?.enumerable ?? false;
    Object.defineProperty(owner, name, { value: replacement, enumerable, configurable: true, writable: true });
    this.onUndo(() => {
      if (Reflect.get(owner, name) !== replacement) return;
      if (before) Object.defineProperty(owner, name, before);
      else Reflect.deleteProperty(owner, name);
    });
  }

  /** Runs `apply` once, as soon as any of these modules of Node's is loaded, and before the program sees it. */
  whenLoaded(ids: readonly string[], apply: () => void): void {
    let isApplied = false;
    const once = (): void => {
      if (isApplied) return;
      isApplied = true;
      apply();
    };
    if (ids.some(isLoaded)) {
      once();
      return;
    }
    if (this.#waiting.size === 0) this.#watchLoads();
    for (const id of ids) this.#waiting.set(PREFIX + id, [...(this.#waiting.get(PREFIX + id) ?? []), once]);
  }

  /**
   * Node has no hook that sees `require`, `import` and its own internal loads alike. But it appends every module to
   * `process.moduleLoadList`, and appending to an array consults the array's prototype.
   */
  #watchLoads(): void {
    const prototype: object = Object.getPrototypeOf(loadList);
    const set = (target: object, key: string | symbol, entry: string, list: object): boolean => {
      const isSet = Reflect.set(target, key, entry, list);
      for (const apply of this.#waiting.get(entry) ?? []) apply();
      return isSet;
    };
    Object.setPrototypeOf(loadList, new Proxy(Object.create(prototype), { set }));
    this.onUndo(() => Object.setPrototypeOf(loadList, prototype));
  }

  undo(): void {
    this.isUndone = true;
    this.#waiting.clear();
    for (const undo of this.#undos.splice(0).reverse()) undo();
  }
}

/** Makes `import { lookup } from "node:dns"`, already evaluated, see what the module exports now. */
export function refreshNamedImports(): void {
  builtin("node:module").syncBuiltinESMExports();
}
