import type { Socket } from "node:dgram";
import { addressUrl } from "../../interaction/address.ts";
import { isLoopback } from "../../interaction/url.ts";
import { nameOf } from "./names.ts";
import type { Method, Patches } from "./patch.ts";
import { builtin, setImmediate } from "./platform.ts";
import { currentScope, refuse } from "./scope.ts";

/** The arguments after the message are `[offset, length,] port, address`, or none on a connected socket. */
function targetOf(socket: Socket, args: readonly unknown[]): { address: unknown; port: unknown } {
  try {
    return socket.remoteAddress();
  } catch {
    const [port, address] = args.slice(typeof args[2] === "number" ? 3 : 1);
    return { address, port };
  }
}

function refusalOf(socket: Socket, args: readonly unknown[]): Error | undefined {
  const { address, port } = targetOf(socket, args);
  if (typeof address !== "string" || !address || isLoopback(address)) return undefined;
  const host = nameOf(address);
  const link = currentScope().find((each) => !each.policy.live && !each.passes(host, Number(port)));
  return link && refuse(link, addressUrl("udp", host, Number(port)), "UDP cannot be replayed");
}

export function patchDatagrams(patches: Patches): void {
  patches.whenLoaded(["dgram"], () => {
    patches.replace<Method<Socket, unknown[]>>(builtin("node:dgram").Socket.prototype, "send", (send) => {
      return function (...args) {
        const error = refusalOf(this, args);
        if (!error) return send.apply(this, args);
        const callback = args.at(-1);
        setImmediate(() => (typeof callback === "function" ? callback(error) : this.emit("error", error)));
        return undefined;
      };
    });
  });
}
