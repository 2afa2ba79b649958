// A diverted socket has no system handle, so it has to be told what a connected socket would know.
import type { Socket } from "node:net";
import type { Destination } from "../server/types.ts";
import type { Protocol } from "./callers.ts";
import { builtin, override } from "./platform.ts";

export function dropHandle(socket: Socket): void {
  const inner = socket as Socket & { _handle: { close(): void } | null };
  inner._handle?.close();
  inner._handle = null;
  // A TLS socket listens for new listeners, to pass them on to its handle.
  socket.removeAllListeners("newListener");
}

export function disguiseAsConnected(socket: Socket, { host, port, address = host }: Destination): void {
  const { isIP } = builtin("node:net");
  const remoteAddress = isIP(address) ? address : undefined;
  const local = { address: "127.0.0.1", family: "IPv4", port: 0 };
  override(socket, {
    connecting: false,
    pending: false,
    remoteAddress,
    remotePort: port,
    remoteFamily: isIP(address) === 6 ? "IPv6" : "IPv4",
    localAddress: local.address,
    localPort: local.port,
    address: () => local,
  });
}

/** `alpn` is what the client is told was agreed, or false if it offered nothing. */
export function disguiseAsTls(socket: Socket, alpn: Protocol | false): void {
  override(socket, {
    alpnProtocol: alpn,
    _start: () => {},
    setSession: () => {},
    setServername: (servername: string) => override(socket, { servername }),
    getPeerCertificate: () => ({}),
    getProtocol: () => "TLSv1.3",
    isSessionReused: () => false,
  });
}

export function finishHandshake(socket: Socket): void {
  override(socket, { authorized: true, secureConnecting: false, _secureEstablished: true });
  // Node's listener takes an end for a handshake that was cut short.
  for (const listener of socket.listeners("end")) {
    if (listener.name === "onConnectEnd") socket.off("end", listener as () => void);
  }
  socket.emit("secureConnect");
}
