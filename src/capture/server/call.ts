import type { Duplex, Readable } from "node:stream";
import type { Tape } from "../../engine/tape.ts";
import type { Header, HttpResponse, InterimResponse, NetworkError } from "../../interaction/types.ts";
import type { Exchanges } from "./exchanges.ts";
import type { Upstreams } from "./live/upstreams.ts";
import type { Route, Target } from "./target.ts";
import type { Arrival, Gateway } from "./types.ts";

/** Node's limit on the size of a message's headers is 16 KiB. Only the client's own limit should count. */
export const MAX_HEADER_BYTES: number = 16 * 2 ** 20;

export type Head = Pick<HttpResponse, "status" | "statusText" | "headers">;

/** Takes a response as it happens, in wire form, whatever the protocol. */
export interface Sink {
  interim(response: InterimResponse): void;
  /** `isAll`: nothing follows, which HTTP/2 says in the same frame. `end` is still called. */
  head(head: Head, isAll?: boolean): void;
  write(bytes: Buffer): void;
  end(trailers?: readonly Header[]): void;
  fail(error: NetworkError): void;
}

/** The program's end of one exchange. Once it has gone, whatever it is given is dropped. */
export interface Client extends Sink {
  /** Calls back when the exchange is over for the client, or at once if it already is. */
  onClose(listener: () => void): void;
  /** Present while the client is behind with reading. */
  backlog(): Promise<void> | undefined;
  /** Breaks off an exchange that would otherwise stay open. */
  abort(): void;
}

/** A client's connection, or a tunnel inside one. */
export interface Connection {
  readonly socket: Duplex;
  readonly arrival: Arrival;
  readonly route: Route;
  readonly gateway?: Gateway | undefined;
  readonly exchanges: Exchanges;
  /** Serves a tunnel that was opened on this connection. */
  readonly enter: (socket: Duplex, route: Route) => void;
  /** The real connections that stand behind this one. */
  upstreams?: Upstreams;
  /** Calls off the closing of an idle connection. */
  keepOpen?: () => void;
}

/** A request whose headers have arrived. */
export interface Call extends Target {
  readonly connection: Connection;
  readonly tape: Tape;
  readonly client: Client;
  readonly http2: boolean;
  readonly method: string;
  /** Absent when the headers say that there is none. */
  readonly body: Readable | undefined;
  /** Asked when `body` ends: the trailers, or undefined if the client broke it off. */
  readonly trailers: () => readonly Header[] | undefined;
}

export function headersFrom(rawHeaders: readonly string[]): Header[] {
  const pairs: Header[] = [];
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const name = rawHeaders[index] as string;
    if (!name.startsWith(":")) pairs.push([name, rawHeaders[index + 1] as string]);
  }
  return pairs;
}
