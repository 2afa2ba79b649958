import type { Link } from "./link.ts";
import { realProcess } from "./platform.ts";
import type { Scope } from "./scope.ts";

/** Reading the environment costs more than a replayed call, and a replay needs it only to mask its reports. */
const REPLAY_INTERVAL_SECONDS = 0.05;

const told = new WeakMap<Link, { readonly text: string; readonly at: number }>();

/** Tells each run this process's variables if they have changed, as they do when dotenv loads. */
export function tellEnvironment(scope: Scope): void {
  for (const link of scope) {
    const last = told.get(link);
    const at = realProcess.uptime();
    if (last && !link.policy.live && at - last.at < REPLAY_INTERVAL_SECONDS) continue;
    const variables = { ...process.env };
    const text = JSON.stringify(variables);
    told.set(link, { text, at });
    if (text !== last?.text) link.tell({ kind: "environment", variables });
  }
}
