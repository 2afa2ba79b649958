// The entry of the workers that door-thread.ts starts.
import { once } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../errors.ts";
import { openDoors } from "../doors.ts";
import { syncSpawner } from "../node/children.ts";
import type { ThreadOrder, ThreadReport } from "./door-thread.ts";
import { post, tapeThrough, withBuffers } from "./tape-channel.ts";

const order: ThreadOrder = workerData;
const parent = parentPort as MessagePort;

function report(outcome: { value?: unknown; failure?: string }): void {
  post(order.port, order.mainBell, { kind: "done", ...outcome } satisfies ThreadReport);
}

const JOBS: Readonly<Record<ThreadOrder["job"], () => Promise<void>>> = {
  async doors() {
    const doors = await openDoors(tapeThrough(order), { isolate: false });
    report({ value: doors.childEnvironment });
    await once(parent, "message");
    await doors.close();
  },
  async spawns() {
    report({});
    for (;;) {
      const [options] = await once(parent, "message");
      if (options === "close") return;
      report({ value: syncSpawner().spawn(withBuffers(options)) });
    }
  },
};

JOBS[order.job]()
  .catch((error: unknown) => report({ failure: messageOf(error) }))
  .finally(() => process.exit());
