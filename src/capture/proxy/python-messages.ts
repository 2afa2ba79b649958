// The door's end of src/capture/python/_offtape/door.py.
import type { DoorEvent, Tape } from "../../engine/tape.ts";
import { hostMatches } from "../../interaction/url.ts";
import type { ProxyClient } from "./client.ts";
import type { ClientTrust } from "./upstream-trust.ts";

export type PythonMessage = { readonly credential: string } & (
  | { readonly kind: "tell"; readonly event: DoorEvent }
  | { readonly kind: "passes"; readonly host: string; readonly port: number }
  | { readonly kind: "addresses"; readonly host: string }
  /** A handshake is about to begin on a connection from one of `ports`. */
  | { readonly kind: "trust"; readonly ports: number[]; readonly host: string | null; readonly trust: ClientTrust }
);

/** `clients` are by the port that they connected from. */
export function answerPython(message: PythonMessage, tape: Tape, clients: ReadonlyMap<number, ProxyClient>): unknown {
  switch (message.kind) {
    case "tell":
      return tape.tell(message.event);
    case "passes":
      return tape.passes(message.host, message.port);
    case "addresses": {
      const { allowHost, addresses } = tape.policy;
      if (allowHost.some(({ host }) => hostMatches(host, message.host.toLowerCase()))) return "allowed";
      return Object.hasOwn(addresses, message.host) ? addresses[message.host] : undefined;
    }
    case "trust":
      for (const port of message.ports) clients.get(port)?.expect(message.host, message.trust);
      return undefined;
  }
}
