import { connect, type Socket, type TcpNetConnectOpts } from "node:net";
import { OWN_CONNECTION } from "./own-connection.ts";

/** The only place where the server opens a real connection. TLS is then started on the socket that this gives. */
export function dial(options: TcpNetConnectOpts): Socket {
  return connect({ ...options, [OWN_CONNECTION]: true } as TcpNetConnectOpts);
}
