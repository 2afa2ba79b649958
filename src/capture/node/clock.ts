import type { Patches } from "./patch.ts";
import { currentScope } from "./scope.ts";

/** An inner run took its offset from the clock of the run around it. */
const offset = (): number => currentScope().reduce((sum, link) => sum + link.clockOffsetMs, 0);

const SHIFTED = Symbol.for("offtape.clock");

/** Moves the present, as `Date` tells it, by the offset of whichever run is asking. */
export function shiftClock(patches: Patches): void {
  if (SHIFTED in Date.now) return;
  const realNow = Date.now;
  const now = Object.assign(() => realNow() + offset(), { [SHIFTED]: true });
  patches.replace(Date, "now", () => now);
  patches.replace<DateConstructor>(globalThis, "Date", (RealDate) => {
    return new Proxy(RealDate, {
      construct: (target, args, subclass) => Reflect.construct(target, args.length > 0 ? args : [now()], subclass),
      apply: () => new RealDate(now()).toString(),
    });
  });
  patches.replace(Date.prototype, "constructor", () => Date);
}
