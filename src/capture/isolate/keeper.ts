// The process that makes the namespace. It only opens sockets in there and hands them to the coordinator.
import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer, isIPv6, type Server, type Socket } from "node:net";
import { messageOf } from "../../errors.ts";
import { isLoopback } from "../../interaction/url.ts";
import type { KeeperAnswer, KeeperRequest, SocketOrder } from "./namespace.ts";

function ip(...args: string[]): void {
  execFileSync("ip", args, { stdio: ["ignore", "ignore", "pipe"] });
}

async function open({ kind, host, port }: SocketOrder): Promise<Server | Socket | ReturnType<typeof createSocket>> {
  if (!isLoopback(host)) ip("address", "replace", host, "dev", "lo", ...(isIPv6(host) ? ["nodad"] : []));
  const socket =
    kind === "dial"
      ? connect({ host, port, autoSelectFamily: true })
      : kind === "listen"
        ? createServer().listen(port, host)
        : createSocket(isIPv6(host) ? "udp6" : "udp4").bind(port, host);
  await once(socket, kind === "dial" ? "connect" : "listening");
  return socket;
}

function answer(message: KeeperAnswer, socket?: Awaited<ReturnType<typeof open>>): void {
  // Node closes this side's copy of a connection by itself, but not of a listener.
  process.send?.(message, socket, undefined, () => socket && "close" in socket && socket.close());
}

try {
  ip("link", "set", "lo", "up");
} catch (error) {
  process.stderr.write(`could not bring up loopback with the ip command of iproute2 (${messageOf(error).trim()})`);
  process.exit(1);
}

process.on("message", ({ id, ...order }: KeeperRequest) =>
  open(order).then(
    (socket) => answer({ id }, socket),
    (error: unknown) => answer({ id, error: messageOf(error) }),
  ),
);
process.on("disconnect", () => process.exit());
answer({ id: 0 });
