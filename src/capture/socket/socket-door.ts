import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { GARBLED, isSoundRequest } from "../../engine/events.ts";
import type { Tape } from "../../engine/tape.ts";
import { codeOf } from "../../errors.ts";
import type { NetworkError } from "../../interaction/types.ts";
import { OfferDesk } from "../fetch/offer-desk.ts";
import type { DoorAddress, Wire } from "../node/link.ts";
import { joiningVariables } from "../node/variables.ts";
import type { Destination, DoorServer, Gateway } from "../server/types.ts";
import { offerDetour } from "./detour.ts";
import { doorEnd } from "./door-end.ts";
import { BAD_FRAME, encodeFrame, type Frame, framedWire, type Question, readFrames, type Signal } from "./frames.ts";
import { privatePath } from "./private-path.ts";

export interface SocketDoorOptions {
  /** The run's other variables. Node processes hand them on, even to a child that is given its own environment. */
  readonly variables?: Readonly<Record<string, string>>;
  /** The proxy door on 127.0.0.1. A Node client that follows the proxy variables to it comes in here instead. */
  readonly proxy?: { readonly port: number; readonly gateway: Gateway };
}

export interface SocketDoor {
  /** `options.variables`, and those that load the preload. */
  readonly childEnvironment: Readonly<Record<string, string>>;
  close(): Promise<void>;
}

/** JSON spells a Buffer, such as a certificate, as an object. */
function withBuffers(destination: Destination): Destination {
  return JSON.parse(JSON.stringify(destination), (_key, value) =>
    value?.type === "Buffer" ? Buffer.from(value) : value,
  );
}

function answer(desk: OfferDesk, question: Question, bytes: Buffer): Buffer {
  switch (question.kind) {
    case "policy":
      return encodeFrame(desk.tape.policy);
    case "passes":
      return encodeFrame(desk.tape.passes(question.host, question.port));
    case "tell":
      return encodeFrame(desk.tape.tell(question.event));
    case "offer": {
      if (!isSoundRequest(question.request)) throw new TypeError("not a request");
      const found = desk.offer({ ...question.request, body: bytes });
      return encodeFrame(found && { ...found, body: undefined }, found?.body);
    }
  }
}

/** Serves one connection from a preload: its questions, or the one client connection that it carries. */
function attend(
  socket: Socket,
  desk: OfferDesk,
  server: Pick<DoorServer, "serve">,
  { proxy }: SocketDoorOptions,
): void {
  let fromClient: Wire | undefined;
  let onIdentity: ((error: NetworkError | undefined) => void) | undefined;
  const send = (signal: Signal, bytes?: Buffer): boolean => socket.writable && socket.write(encodeFrame(signal, bytes));

  function admit(destination: Destination): void {
    const end = doorEnd(framedWire(socket));
    fromClient = end.fromClient;
    const isToProxyDoor = destination.host === "127.0.0.1" && destination.port === proxy?.port;
    server.serve(end.socket, {
      destination,
      tape: () => desk.tape,
      fail: (error) => end.afterWrites(() => send({ kind: "fail", error })),
      checkIdentity: (host, certificate) =>
        new Promise((resolve) => {
          onIdentity = resolve;
          send({ kind: "check-identity", host }, certificate);
        }),
      ...(isToProxyDoor && { gateway: proxy.gateway }),
    });
  }

  function handle({ message, bytes }: Frame<Question | Signal>, more: () => void): void {
    if (!message) {
      if (fromClient) fromClient.data(bytes, more);
      else more();
      return;
    }
    if (message.kind === "connect") admit(withBuffers(message.destination));
    else if (message.kind === "identity") onIdentity?.(message.error);
    else socket.write(answer(desk, message as Question, bytes));
    more();
  }

  socket.on("error", (error) => {
    if (codeOf(error) === BAD_FRAME) desk.tape.tell({ kind: "problem", message: GARBLED });
  });
  readFrames(socket, handle, () => (fromClient ?? socket).end());
}

/** Opens the private socket through which Node processes reach `tape`. The caller closes the server. */
export async function openSocketDoor(
  tape: Tape,
  server: Pick<DoorServer, "serve">,
  options: SocketDoorOptions = {},
): Promise<SocketDoor> {
  const { variables = {}, proxy } = options;
  const { path, remove } = privatePath();
  const desk = new OfferDesk(tape);
  const sockets = new Set<Socket>();
  const listener = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
    attend(socket, desk, server, options);
  });
  await once(listener.listen({ path, exclusive: true, backlog: 4096 }), "listening");
  const closeDetour = offerDetour(path, tape);

  const replaced = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name] ?? null]));
  const door: DoorAddress = {
    socket: path,
    clockOffsetMs: tape.policy.clockOffsetMs,
    replaced,
    ...(proxy && { proxyPort: proxy.port }),
  };
  return {
    // If this process is inside a run itself, the spawn adds that one.
    childEnvironment: joiningVariables({ NODE_OPTIONS: process.env.NODE_OPTIONS }, [{ door, variables }]),
    async close() {
      const closed = new Promise((resolve) => listener.close(resolve));
      for (const socket of sockets) socket.destroy();
      await Promise.all([closed, closeDetour()]);
      remove();
    },
  };
}
