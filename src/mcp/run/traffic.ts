import type { Coordinator, RunPlan } from "../../coordinator/types.ts";
import type { Miss, Summary } from "../../engine/summary.ts";
import { addressOf } from "../../interaction/address.ts";
import type { HttpRequest } from "../../interaction/types.ts";
import type { StoreOptions } from "../../store/types.ts";
import type { Target } from "../client/target.ts";

export interface TrafficPlan extends Omit<RunPlan, "store" | "onRequest" | "onMiss"> {
  /** Absent in `live` mode. */
  readonly store?: StoreOptions;
}

/** The server's own HTTP calls, case by case. */
export interface Traffic {
  readonly environment?: Coordinator["childEnvironment"];
  /** The same target, with the command line that attaches it. */
  attach(target: Target): Target;
  /** Starts a case. The list that it returns fills with that case's calls. */
  enter(caseId: string): readonly HttpRequest[];
  /** Ends the case, and gives the misses that it caused. */
  leave(): readonly Miss[];
  hasMissed(): boolean;
  mask(text: string): string;
  finish(status: "completed" | "failed"): Promise<Summary | undefined>;
}

/** For a run that neither records nor looks at calls: the server is left entirely alone. */
export const UNWATCHED: Traffic = {
  attach: (target) => target,
  enter: () => [],
  leave: () => [],
  hasMissed: () => false,
  mask: (text) => text,
  finish: async () => undefined,
};

export async function watchTraffic(plan: TrafficPlan): Promise<Traffic> {
  const [{ startCoordinator }, { openStore }] = await Promise.all([
    import("../../coordinator/coordinator.ts"),
    import("../../store/open.ts"),
  ]);
  let current: { readonly id: string; readonly calls: HttpRequest[]; missed: boolean } | undefined;
  let missed = false;
  const store = plan.store && openStore(plan.store);
  const coordinator = await startCoordinator({
    ...plan,
    store,
    onRequest: (request) => current?.calls.push(request),
    onMiss() {
      missed = true;
      if (current) current.missed = true;
    },
  }).catch((error: unknown) => {
    store?.close();
    throw error;
  });

  return {
    environment: coordinator.childEnvironment,
    attach(target) {
      if (target.url) coordinator.own(addressOf(target.url.origin).port);
      return { ...target, command: coordinator.launch(target.command) };
    },
    enter(id) {
      coordinator.setCase(id);
      current = { id, calls: [], missed: false };
      return current.calls;
    },
    leave() {
      const left = current;
      current = undefined;
      coordinator.setCase(undefined);
      return left?.missed ? coordinator.misses().filter(({ caseId }) => caseId === left.id) : [];
    },
    hasMissed: () => missed,
    mask: (text) => coordinator.mask(text),
    finish: (status) => coordinator.finish(status).finally(() => store?.close()),
  };
}
