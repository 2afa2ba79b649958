import type { Duplex } from "node:stream";
import type { Arrival, DoorServer } from "../server/types.ts";

/** A door server that is loaded when the first connection arrives. Many replays never need one. */
export class LazyServer implements Pick<DoorServer, "serve" | "close"> {
  #server: Promise<DoorServer> | undefined;
  #isClosed = false;

  serve(socket: Duplex, arrival: Arrival): void {
    if (this.#isClosed) {
      socket.destroy();
      return;
    }
    this.#server ??= import("../server/server.ts").then(({ createDoorServer }) => createDoorServer());
    void this.#server.then((server) => server.serve(socket, arrival));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await (await this.#server)?.close();
  }
}
