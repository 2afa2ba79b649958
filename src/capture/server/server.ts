import type { Duplex } from "node:stream";
import type { Connection } from "./call.ts";
import { Exchanges } from "./exchanges.ts";
import { networkErrorOf } from "./failures.ts";
import { serveHttp1 } from "./http1.ts";
import { peek } from "./peek.ts";
import type { Route } from "./target.ts";
import type { Arrival, DoorServer, Gateway } from "./types.ts";

/** How HTTP/2's connection preface starts. No HTTP/1 method does. */
const PREFACE = "PRI ";

const startOf = (bytes: Buffer): string => bytes.toString("latin1", 0, PREFACE.length);

export function createDoorServer(): DoorServer {
  const exchanges = new Exchanges();
  const open = new Set<Duplex>();

  function accept(socket: Duplex, arrival: Arrival, given: Route, gateway?: Gateway): void {
    if (socket.destroyed) return;
    const route = { ...given, checkIdentity: arrival.checkIdentity };
    const enter = (inner: Duplex, to: Route): void => accept(inner, arrival, to);
    const connection: Connection = { socket, arrival, route, gateway, exchanges, enter };
    open.add(socket);
    // An error here is the client leaving, which each exchange learns from `close`.
    socket.on("error", () => socket.destroy());
    socket.on("close", () => {
      open.delete(socket);
      connection.upstreams?.release();
    });
    peek(
      socket,
      (bytes) => bytes.length >= PREFACE.length || !PREFACE.startsWith(startOf(bytes)),
      (bytes) => {
        socket.unshift(bytes);
        if (gateway || startOf(bytes) !== PREFACE) return serveHttp1(connection);
        import("./http2.ts")
          .then(({ serveHttp2 }) => serveHttp2(connection))
          .catch((error) => arrival.fail(networkErrorOf(error)));
      },
    );
  }

  return {
    serve: (socket, arrival) => accept(socket, arrival, arrival.destination, arrival.gateway),
    drain: (tape) => exchanges.drain(tape),
    async close() {
      await exchanges.drain();
      for (const socket of open) socket.destroy();
    },
  };
}
