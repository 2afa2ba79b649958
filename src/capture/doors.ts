import type { Tape } from "../engine/tape.ts";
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

export async function openDoors(tape: Tape, _options: { readonly isolate: boolean }): Promise<Doors> {
  const server = new LazyServer();
  const socketDoor = await openSocketDoor(tape, server);
  return {
    childEnvironment: socketDoor.childEnvironment,
    launch: (command) => command,
    async close() {
      await server.close();
      await socketDoor.close();
    },
  };
}
