import { patchChildren } from "./children.ts";
import { patchConnections } from "./connections.ts";
import { patchDatagrams } from "./datagrams.ts";
import { patchHttp2 } from "./http2.ts";
import { patchNames } from "./names.ts";
import type { Patches } from "./patch.ts";
import { patchRequests } from "./requests.ts";
import { patchWorkers } from "./workers.ts";

const WAYS_OUT = [patchConnections, patchRequests, patchHttp2, patchNames, patchDatagrams, patchChildren, patchWorkers];

/** Makes every way out of this thread ask the current scope. No module of Node's is loaded for it. */
export function patchNode(patches: Patches): void {
  for (const patch of WAYS_OUT) patch(patches);
}
