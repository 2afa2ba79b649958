import type { Socket } from "node:net";
import { codeOf } from "../../errors.ts";
import type { NetworkError } from "../../interaction/types.ts";
import type { ClientWire, DoorWire, Wire } from "../node/link.ts";
import { builtin, setTimeout } from "../node/platform.ts";
import type { Destination } from "../server/types.ts";
import { QUEUE_RETRY_MS } from "./control.ts";
import { encodeFrame, framedWire, readFrames, type Signal } from "./frames.ts";

const GONE: NetworkError = {
  code: "ERR_OFFTAPE_FAILED",
  message: "The offtape run that started this process has ended, so its calls cannot be answered.",
};

/** How Linux and macOS say that too many connections are waiting to be accepted. macOS queues only 128. */
const QUEUE_FULL = /^(EAGAIN|ECONNREFUSED)$/;

/** One diverted connection, carried by a connection of its own to the door's private socket. */
export class RemoteWire implements DoorWire {
  #socket: Socket | undefined;
  #wire: Wire | undefined;
  readonly #early: ((wire: Wire) => void)[] = [];
  #isHeld = true;

  constructor(path: string, isDoorThere: () => boolean, destination: Destination, client: ClientWire) {
    const dial = (): void => {
      const socket = builtin("node:net").connect({ path, allowHalfOpen: true }, () =>
        this.#start(socket, destination, client),
      );
      socket.on("error", (error) => {
        // Later, an error is a write that crossed the door's hanging up, which the client hears of as such.
        if (this.#wire) return;
        if (!isDoorThere()) client.fail(GONE);
        else if (QUEUE_FULL.test(codeOf(error) ?? "")) setTimeout(dial, QUEUE_RETRY_MS);
        else client.fail({ code: codeOf(error) ?? GONE.code, message: error.message });
      });
    };
    dial();
  }

  #start(socket: Socket, destination: Destination, client: ClientWire): void {
    const send = (signal: Signal): boolean => socket.write(encodeFrame(signal));
    send({ kind: "connect", destination });
    readFrames<Signal>(
      socket,
      ({ message, bytes }, more) => {
        if (!message) return client.data(bytes, more);
        if (message.kind === "fail") client.fail(message.error);
        if (message.kind === "check-identity") {
          send({ kind: "identity", error: client.checkIdentity(message.host, bytes) });
        }
        more();
      },
      () => client.end(),
    );
    const wire = framedWire(socket);
    this.#socket = socket;
    this.#wire = wire;
    this.hold(this.#isHeld);
    for (const action of this.#early.splice(0)) action(wire);
  }

  #whenOpen(action: (wire: Wire) => void): void {
    if (this.#wire) action(this.#wire);
    else this.#early.push(action);
  }

  data(chunk: Buffer, more: () => void): void {
    this.#whenOpen((wire) => wire.data(chunk, more));
  }

  end(): void {
    this.#whenOpen((wire) => wire.end());
  }

  hold(isHeld: boolean): void {
    this.#isHeld = isHeld;
    if (isHeld) this.#socket?.ref();
    else this.#socket?.unref();
  }

  release(): void {
    this.hold(false);
  }
}
