import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Tape } from "../../engine/tape.ts";
import type { Header, HttpRequest, NetworkError } from "../../interaction/types.ts";

/** Where a client was connecting, and how. Plain data: it may have come from another process. */
export interface Destination {
  /** As the client gave it, without brackets. The request's `Host` names the stored origin. */
  readonly host: string;
  readonly port: number;
  /** Whether the client believes that this is TLS. The socket itself carries plain bytes. */
  readonly secure: boolean;
  /** The address that the client's own `lookup` chose. */
  readonly address?: string;
  /** What the real connection takes from the client: `ca`, `cert`, `key`, `servername`, `rejectUnauthorized`... */
  readonly tls?: Readonly<Record<string, unknown>>;
  /** The URL of the proxy that the real connection goes through. */
  readonly proxy?: string;
  /** Opens the real connection, when the server is in another network than this process. Only a gateway sets it. */
  readonly open?: () => Promise<Socket>;
}

/** A connection that a door has taken. */
export interface Arrival {
  readonly destination: Destination;
  /** The tape for the request that is arriving now. In one process, a pooled socket serves several in turn. */
  tape(): Tape;
  /** Makes the client's socket fail with this error, once it has read all that was written to it. */
  fail(error: NetworkError): void;
  /** Runs the client's own check of a server's certificate (DER), when its `tls` has `checkServerIdentity: true`. */
  readonly checkIdentity?: (host: string, certificate: Buffer) => Promise<NetworkError | undefined>;
  /** Present when the client takes this door for its proxy. Otherwise a proxy that it speaks to is `destination`. */
  readonly gateway?: Gateway;
}

/** What the proxy door adds to the handling of CONNECT and of requests for absolute URLs. */
export interface Gateway {
  /** Its clients mark their TLS instead of doing it, so even a tunnel to an allowed host has to be read first. */
  readonly isForNode?: boolean;
  /** How to reach `target`, given the headers of the request for it. Undefined turns the client away with a 407. */
  route(target: Destination, headers: readonly Header[], isTunnel: boolean): Destination | undefined;
  /** Answers the TLS handshake that has begun in a tunnel, and gives the plain side. Allowed hosts never get here. */
  terminate(tunnel: Duplex, destination: Destination): Promise<Duplex>;
  /** Whether this request to `host` is not the program's, and so goes through unrecorded. */
  letsThrough?(request: Pick<HttpRequest, "method" | "headers">, host: string): boolean;
}

/** Speaks HTTP/1, HTTP/2, WebSocket and CONNECT on connections that doors hand it, and asks a tape what to say. */
export interface DoorServer {
  serve(socket: Duplex, arrival: Arrival): void;
  /** Settles every open ticket of this tape, and ends its exchanges. */
  drain(tape: Tape): Promise<void>;
  /** Drains every tape and closes every connection, upstream ones too. */
  close(): Promise<void>;
}
