import type { Readable } from "node:stream";
import { decodableOffer } from "../../../interaction/codings.ts";
import { headerValue, withoutHeaders } from "../../../interaction/headers.ts";
import type { Header, Outcome } from "../../../interaction/types.ts";
import { isLoopback, splitUrl } from "../../../interaction/url.ts";
import type { Call } from "../call.ts";
import { onAbort } from "../clock.ts";
import { networkErrorOf } from "../failures.ts";
import { authorityOf, parseOrigin, type Route } from "../target.ts";
import { splice } from "./connect.ts";
import type { Outgoing } from "./outgoing.ts";
import { type Eavesdropper, Recorder } from "./recorder.ts";
import { Upstreams } from "./upstreams.ts";

export { connectTo, splice } from "./connect.ts";

function upstreamsOf({ connection }: Call): Upstreams {
  connection.upstreams ??= new Upstreams();
  if (connection.socket.destroyed) connection.upstreams.release();
  return connection.upstreams;
}

function outgoingOf(call: Call, body: Buffer | Readable): Outgoing {
  const { route, http2, method, path, origin, trailers } = call;
  const authority = headerValue(call.headers, "host") ?? origin.slice(origin.indexOf("//") + 2);
  // The client's side has turned down this offer, so the origin must not take it up.
  const offersHttp2 = headerValue(call.headers, "upgrade") === "h2c";
  const headers = offersHttp2 ? withoutHeaders(call.headers, "upgrade", "http2-settings", "connection") : call.headers;
  return { route, http2, method, authority, path, headers, body, trailers };
}

/** Streams a call through, untouched and unrecorded. */
export function pass(call: Call, route: Route): void {
  const { client, connection } = call;
  const cancel = upstreamsOf(call).send(
    { ...outgoingOf(call, call.body ?? Buffer.alloc(0)), route },
    {
      interim: (response) => client.interim(response),
      head(head, isAll) {
        try {
          client.head(head, isAll);
        } catch (error) {
          client.fail(networkErrorOf(error));
        }
      },
      write: (bytes) => client.write(bytes),
      backlog: () => client.backlog(),
      end: (trailers) => client.end(trailers),
      fail: (error) => client.fail(error),
      upgrade(head, socket) {
        client.interim(head);
        splice(connection.socket, socket);
      },
    },
  );
  client.onClose(cancel);
}

/** Where `--upstream` sends a call instead. The client's trust and identity still apply; its server's name does not. */
function redirected(call: Call, url: string): Partial<Outgoing> {
  const { origin } = splitUrl(url);
  const path = url.slice(origin.length).replace(/^(?!\/)/, "/");
  const server = parseOrigin(origin);
  if (!server || origin === call.origin) return call.path.startsWith("/") ? { path } : {};
  const { via, proxy, tls: { servername: _name, checkServerIdentity: _check, ...tls } = {} } = call.route;
  const route = isLoopback(server.host) ? { ...server, tls } : { ...server, tls, via, proxy };
  return { route, path, authority: authorityOf(server) };
}

const isOffer = (name: string): boolean => /^(grpc-)?accept-encoding$/i.test(name);

/** Makes the call for real, at `url`, and gives its outcome. The client gets the response as it arrives. */
export function record(
  call: Call,
  url: string,
  body: Buffer | Readable,
  over: AbortSignal,
  eavesdropper: Eavesdropper = {},
): Promise<Outcome> {
  if (!call.tape.policy.live) throw new Error("a replay was about to reach the network");
  const outgoing = outgoingOf(call, body);
  const headers = outgoing.headers.map(
    (line): Header => (isOffer(line[0]) ? [line[0], decodableOffer(line[1])] : line),
  );
  const recorder = new Recorder(call, eavesdropper);
  recorder.start(upstreamsOf(call), { ...outgoing, headers, ...redirected(call, url) });
  onAbort(over, () => recorder.leave());
  return recorder.outcome;
}
