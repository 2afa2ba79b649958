import type { DoorEvent, Policy } from "../../engine/tape.ts";
import type { HttpRequest } from "../../interaction/types.ts";
import type { Answer } from "../fetch/answer.ts";
import type { ClientWire, DoorWire, Invitation, Link, Variables } from "../node/link.ts";
import type { Destination } from "../server/types.ts";
import { Control } from "./control.ts";
import { RemoteWire } from "./remote-wire.ts";

/** Without a coordinator nothing may go live. */
const SHUT: Policy = { live: false, allowHost: [], upstream: [], addresses: {}, clockOffsetMs: 0 };

/** A tape in another process or thread, behind its private socket. Nothing is opened until the program needs it. */
export class RemoteLink implements Link {
  readonly clockOffsetMs: number;
  readonly proxyPort: number | undefined;
  readonly #invitation: Invitation;
  readonly #control: Control;
  readonly #startVariables: Variables;
  #policy: Policy | undefined;

  constructor(invitation: Invitation, startVariables: Variables) {
    this.#invitation = invitation;
    this.#control = new Control(invitation.door.socket);
    this.#startVariables = startVariables;
    this.clockOffsetMs = invitation.door.clockOffsetMs;
    this.proxyPort = invitation.door.proxyPort;
  }

  get policy(): Policy {
    if (!this.#policy) {
      this.#policy = this.#control.ask<Policy>({ kind: "policy" })?.message ?? SHUT;
      // A careful program deletes its key from the environment once it has read it.
      this.tell({ kind: "environment", variables: this.#startVariables });
    }
    return this.#policy;
  }

  passes(host: string, port: number): boolean {
    return this.policy !== SHUT && this.#control.ask<boolean>({ kind: "passes", host, port })?.message === true;
  }

  tell(event: DoorEvent): void {
    this.#control.ask({ kind: "tell", event });
  }

  offer({ body, ...request }: HttpRequest): Answer | undefined {
    const reply = this.#control.ask<Omit<Answer, "body">>({ kind: "offer", request }, body);
    return reply?.message && { ...reply.message, body: reply.bytes };
  }

  invite(): Invitation {
    return this.#invitation;
  }

  connect(destination: Destination, client: ClientWire): DoorWire {
    const isThere = (): boolean =>
      this.#control.ask({ kind: "passes", host: destination.host, port: destination.port }) !== undefined;
    return new RemoteWire(this.#invitation.door.socket, isThere, destination, client);
  }
}
