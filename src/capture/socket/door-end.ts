import { Duplex } from "node:stream";
import type { Wire } from "../node/link.ts";
import { drainInto, Inlet } from "./inlet.ts";

/** The door's end of a diverted connection. */
export interface DoorEnd {
  /** For the server. */
  readonly socket: Duplex;
  readonly fromClient: Wire;
  /** Runs `action` once all that the server has written is on the wire, and then hangs up. */
  afterWrites(action: () => void): void;
}

export function doorEnd(toClient: Wire): DoorEnd {
  const socket = new Duplex({
    final(done) {
      toClient.end();
      done();
    },
    destroy(error, done) {
      toClient.end();
      done(error);
    },
  });
  drainInto(socket, (chunk, more) => toClient.data(chunk, more));
  const afterWrites = (action: () => void): void => {
    socket.write("", () => {
      action();
      socket.destroy();
    });
  };
  return { socket, fromClient: new Inlet(socket), afterWrites };
}
