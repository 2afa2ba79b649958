import type { DoorEvent, Policy, Tape } from "../../engine/tape.ts";
import type { HttpRequest } from "../../interaction/types.ts";
import type { Answer } from "../fetch/answer.ts";
import { OfferDesk } from "../fetch/offer-desk.ts";
import type { ClientWire, DoorWire, Invitation, Link, SyncSpawn, Variables } from "../node/link.ts";
import { clearInterval, nextTurn, setImmediate, setInterval } from "../node/platform.ts";
import { runIn, type Scope } from "../node/scope.ts";
import { findingOwnServers } from "../proxy/own-servers.ts";
import type { Destination } from "../server/types.ts";
import { doorEnd } from "./door-end.ts";
import { DoorThread } from "./door-thread.ts";
import { LazyServer } from "./lazy-server.ts";

const FOREVER_MS = 2 ** 30;

/** A call that was made and never awaited takes a few turns of the event loop to reach the tape. It must not go live. */
const TURNS_TO_ARRIVE = 6;

/** A tape on this thread. Connections to it stay in memory. */
export class LocalLink implements Link {
  readonly policy: Policy;
  readonly clockOffsetMs: number;
  readonly #desk: OfferDesk;
  readonly #childVariables: Variables;
  /** The door's own calls to the network belong to the runs around this one. */
  readonly #outside: Scope;
  readonly #server = new LazyServer();
  readonly #clients = new Set<ClientWire>();
  #thread: DoorThread | undefined;

  constructor(tape: Tape, childVariables: Variables, around: Scope) {
    this.policy = tape.policy;
    this.clockOffsetMs = tape.policy.clockOffsetMs;
    this.#desk = new OfferDesk(findingOwnServers(tape, () => this.#thread?.invitation.door.socket, process.pid));
    this.#childVariables = childVariables;
    this.#outside = [...around];
  }

  passes(host: string, port: number): boolean {
    // A child may have said that it is listening.
    this.#thread?.catchUp();
    return this.#desk.tape.passes(host, port);
  }

  tell(event: DoorEvent): void {
    this.#desk.tape.tell(event);
  }

  offer(request: HttpRequest): Answer | undefined {
    this.#thread?.catchUp();
    return this.#desk.offer(request);
  }

  invite(): Invitation {
    return { ...this.#doorThread().invitation, defaults: this.#childVariables };
  }

  readonly spawnSync: SyncSpawn = (options) => runIn(this.#outside, () => this.#doorThread().spawnSync(options));

  #doorThread(): DoorThread {
    this.#thread ??= runIn(this.#outside, () => new DoorThread(this.#desk.tape));
    return this.#thread;
  }

  /** Each side hears the other on a later turn of the event loop, as over a real socket. */
  connect(destination: Destination, client: ClientWire): DoorWire {
    const inDoor = (action: () => void): void => runIn(this.#outside, action);
    // A real socket keeps the process alive while it waits for an answer.
    const holder = setInterval(() => {}, FOREVER_MS);
    this.#clients.add(client);
    const end = doorEnd({
      data: (chunk, more) => setImmediate(() => client.data(chunk, () => inDoor(more))),
      end: () => setImmediate(() => client.end()),
    });
    end.socket.once("close", () => clearInterval(holder));
    inDoor(() =>
      this.#server.serve(end.socket, {
        destination,
        tape: () => this.#desk.tape,
        fail: (error) => end.afterWrites(() => setImmediate(() => client.fail(error))),
        checkIdentity: async (host, certificate) => client.checkIdentity(host, certificate),
      }),
    );
    return {
      data: (chunk, more) => inDoor(() => setImmediate(() => end.fromClient.data(chunk, more))),
      end: () => inDoor(() => setImmediate(() => end.fromClient.end())),
      hold: (isHeld) => (isHeld ? holder.ref() : holder.unref()),
      release: () => {
        this.#clients.delete(client);
        clearInterval(holder);
      },
    };
  }

  /** Settles every open ticket, and leaves no socket of this tape in any pool. */
  async close(): Promise<void> {
    for (let turn = 0; turn < TURNS_TO_ARRIVE; turn++) await nextTurn();
    await runIn(this.#outside, () => Promise.all([this.#server.close(), this.#thread?.close()]));
    if (this.#clients.size === 0) return;
    for (const client of this.#clients) client.close();
    await nextTurn();
  }
}
