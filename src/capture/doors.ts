import type { Tape } from "../engine/tape.ts";
import { keepingPreload } from "./node/shells.ts";
import { openProxyDoor } from "./proxy/proxy-door.ts";
import { LazyServer } from "./socket/lazy-server.ts";
import { openSocketDoor } from "./socket/socket-door.ts";

/** The ways in for a run's child processes. */
export interface Doors {
  /** Variables to add to a child's environment. */
  readonly childEnvironment: Readonly<Record<string, string>>;
  /** The command line to spawn for `command`. */
  launch(command: readonly string[]): readonly string[];
  /** Settles every open ticket, and closes every connection. */
  close(): Promise<void>;
}

export async function openDoors(tape: Tape, options: { readonly isolate: boolean }): Promise<Doors> {
  const server = new LazyServer();
  const opened: { close(): void | Promise<void> }[] = [];
  async function close(): Promise<void> {
    await server.close();
    for (const part of opened.splice(0)) await part.close();
  }

  try {
    const isolation = options.isolate ? await (await import("./isolate/isolation.ts")).isolate(tape) : undefined;
    if (isolation) opened.push(isolation);
    const proxy = await openProxyDoor(tape, server, isolation);
    opened.push(proxy);
    const socketDoor = await openSocketDoor(proxy.tape, server, { variables: proxy.variables, proxy });
    opened.push(socketDoor);
    return {
      childEnvironment: socketDoor.childEnvironment,
      launch: (command) => isolation?.launch(keepingPreload(command)) ?? keepingPreload(command),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
