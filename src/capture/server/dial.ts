import { connect, type Socket, type TcpNetConnectOpts } from "node:net";

/** Set in the options of offtape's own connections, so that a door in the same process lets them through. */
export const OWN_CONNECTION: unique symbol = Symbol.for("offtape.own-connection");

/** The only place where the server opens a real connection. TLS is then started on the socket that this gives. */
export function dial(options: TcpNetConnectOpts): Socket {
  return connect({ ...options, [OWN_CONNECTION]: true } as TcpNetConnectOpts);
}
