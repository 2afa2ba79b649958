import type { Duplex } from "node:stream";

/** Reads until `isEnough`, then pauses the socket. What `then` does not use, it puts back with `unshift`. */
export function peek(socket: Duplex, isEnough: (bytes: Buffer) => boolean, then: (bytes: Buffer) => void): void {
  let seen: Buffer | undefined;
  const onEnd = (): void => void socket.end();
  const onData = (bytes: Buffer): void => {
    seen = seen ? Buffer.concat([seen, bytes]) : bytes;
    if (!isEnough(seen)) return;
    socket.off("data", onData).off("end", onEnd).pause();
    then(seen);
  };
  socket.on("data", onData).on("end", onEnd).resume();
}
