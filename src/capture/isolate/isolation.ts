import type { Server } from "node:net";
import { isAllowed } from "../../engine/routes.ts";
import type { Tape } from "../../engine/tape.ts";
import { isLoopback } from "../../interaction/url.ts";
import { listeners } from "../proxy/processes.ts";
import type { Destination } from "../server/types.ts";
import { Bridges } from "./bridges.ts";
import { cannotIsolate, createNamespace } from "./namespace.ts";

/** A sealed network for a replayed program. Only the doors and the allowed hosts can be reached from it. */
export interface Isolation {
  /** A process that is inside. */
  readonly pid: number;
  launch(command: readonly string[]): readonly string[];
  /** A listener on a free port inside, whose connections arrive in this process. */
  listen(host: string): Promise<Server>;
  /** What a door needs to reach `target`, if that is one of the program's own servers. */
  routeTo(target: Destination): Pick<Destination, "open"> | undefined;
  close(): void;
}

export async function isolate(tape: Tape): Promise<Isolation> {
  const { live, allowHost } = tape.policy;
  if (live) throw cannotIsolate("only a replay can do without the network, and this run is live");
  const namespace = await createNamespace();
  const bridges = new Bridges(namespace, allowHost);
  await bridges.build();

  function isInside({ host, port }: Destination): boolean {
    if (!isLoopback(host)) return false;
    if (isAllowed(allowHost, host, port)) return listeners(namespace.pid).some((socket) => socket.port === port);
    return tape.passes(host, port);
  }

  return {
    pid: namespace.pid,
    launch: (command) => namespace.enter(command),
    listen: (host) => namespace.open({ kind: "listen", host, port: 0 }),
    routeTo(target) {
      const { host, port } = target;
      return isInside(target) ? { open: () => namespace.open({ kind: "dial", host, port }) } : undefined;
    },
    close() {
      bridges.close();
      namespace.close();
    },
  };
}
