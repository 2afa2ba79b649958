import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { delimiter } from "node:path";
import type { Tape } from "../../engine/tape.ts";
import type { Isolation } from "../isolate/isolation.ts";
import type { Variables } from "../node/link.ts";
import { PYTHON_HOOK, PYTHON_HOOK_FOLDER } from "../node/variables.ts";
import { peek } from "../server/peek.ts";
import type { DoorServer, Gateway } from "../server/types.ts";
import { privateFolder } from "../socket/private-path.ts";
import { writeBundles } from "./bundles.ts";
import { createAuthority } from "./certificates.ts";
import { ProxyClient, type ProxyRun, routeFor } from "./client.ts";
import { findingOwnServers } from "./own-servers.ts";
import { answerPython, type PythonMessage } from "./python-messages.ts";
import { Terminator } from "./termination.ts";
import { UpstreamTrust } from "./upstream-trust.ts";

export interface ProxyDoor {
  /** The run's tape, which now also knows servers that the program starts in any language. */
  readonly tape: Tape;
  /** What sends a child's calls here, and makes it trust the answers. */
  readonly variables: Readonly<Record<string, string>>;
  /** On 127.0.0.1, as children see it. */
  readonly port: number;
  /** For Node clients that follow the proxy variables. They come in by the socket door. */
  readonly gateway: Gateway;
  close(): void;
}

const HOST = "127.0.0.1";
const BACKLOG = 4096;
/** No HTTP request starts with a brace. */
const OPENING_BRACE = 0x7b;
const MAX_MESSAGE_BYTES = 8 * 2 ** 20;

/** In both cases, since clients disagree on which they read. Rarer variables would overrule the usual ones. */
function proxyVariables(url: string, env: Variables): Record<string, string> {
  const cased = (names: string[]): string[] => names.flatMap((name) => [name, name.toUpperCase()]);
  const isSet = (name: string): boolean => !!env[name];
  const proxies = [
    ...cased(["http_proxy", "https_proxy"]),
    ...cased(["all_proxy", "ws_proxy", "wss_proxy", "grpc_proxy"]).filter(isSet),
  ];
  const exemptions = [...cased(["no_proxy"]), ...["no_grpc_proxy"].filter(isSet)];
  return Object.fromEntries([...proxies.map((name) => [name, url]), ...exemptions.map((name) => [name, ""])]);
}

async function listen(isolation: Isolation | undefined): Promise<Server> {
  if (isolation) return isolation.listen(HOST);
  const listener = createServer();
  // What `listen` ends in. On the way it would load the DNS modules, which costs every run up to 5 ms.
  Reflect.get(listener, "_listen2").call(listener, HOST, 0, 4, BACKLOG);
  await once(listener, "listening");
  return listener;
}

/** Opens the port through which programs in any language reach `tape`. The caller closes the server. */
export async function openProxyDoor(
  runTape: Tape,
  server: Pick<DoorServer, "serve">,
  isolation: Isolation | undefined,
): Promise<ProxyDoor> {
  const env = { ...process.env };
  const credential = randomBytes(16).toString("hex");
  const login = Buffer.from(`offtape:${credential}`).toString("base64");
  const tape = findingOwnServers(runTape, () => credential, isolation?.pid ?? process.pid);
  // A program may send its environment somewhere.
  tape.tell({ kind: "environment", variables: { OFFTAPE_PROXY_PASSWORD: credential, OFFTAPE_PROXY_TOKEN: login } });

  const authority = createAuthority();
  const folder = privateFolder();
  const bundles = writeBundles(folder.path, authority.certificate, env);
  const run: ProxyRun = {
    tape,
    env,
    isolation,
    authorization: `Basic ${login}`,
    terminator: new Terminator(authority),
    upstreamTrust: new UpstreamTrust(env, Object.values(bundles)),
  };

  const listener = await listen(isolation);
  const { port } = listener.address() as AddressInfo;
  const sockets = new Set<Socket>();
  const clients = new Map<number, ProxyClient>();

  function hearPython(socket: Socket, line: Buffer): void {
    try {
      const message: PythonMessage = JSON.parse(line.toString());
      if (message.credential !== credential) throw new Error("not a wrapped process");
      socket.end(JSON.stringify(answerPython(message, tape, clients) ?? null)).resume();
    } catch {
      socket.destroy();
    }
  }

  function admit(socket: Socket): void {
    const client = new ProxyClient(run, socket);
    const { remotePort = 0 } = socket;
    clients.set(remotePort, client);
    socket.once("close", () => {
      if (clients.get(remotePort) === client) clients.delete(remotePort);
      client.conclude();
    });
    server.serve(socket, {
      destination: { host: HOST, port, secure: false },
      gateway: client,
      tape: () => tape,
      fail: (error) => client.fail(error),
    });
  }

  listener.on("connection", (socket) => {
    sockets.add(socket.setNoDelay());
    socket.on("error", () => {}).once("close", () => sockets.delete(socket));
    peek(
      socket,
      (bytes) => bytes[0] !== OPENING_BRACE || bytes.at(-1) === 0x0a || bytes.length > MAX_MESSAGE_BYTES,
      (bytes) => {
        if (bytes[0] === OPENING_BRACE) return hearPython(socket, bytes);
        socket.unshift(bytes);
        admit(socket);
      },
    );
  });

  const url = `http://offtape:${credential}@${HOST}:${port}`;
  const { live, keepsNothing } = tape.policy;
  const python = {
    port,
    credential,
    url,
    live,
    guards: !keepsNothing,
    authority: authority.certificate,
  };
  return {
    tape,
    port,
    variables: {
      ...proxyVariables(url, env),
      ...bundles,
      PYTHONPATH: [PYTHON_HOOK_FOLDER, env.PYTHONPATH].filter(Boolean).join(delimiter),
      [PYTHON_HOOK]: PYTHON_HOOK_FOLDER,
      OFFTAPE_PROXY: JSON.stringify(python),
    },
    gateway: {
      isForNode: true,
      // Only wrapped processes can reach the socket door.
      route: (target, _headers, isTunnel) => routeFor(run, target, isTunnel),
      terminate: (tunnel, { host }) => run.terminator.accept(tunnel, host),
    },
    close() {
      listener.close();
      for (const client of clients.values()) client.conclude();
      for (const socket of sockets) socket.destroy();
      folder.remove();
    },
  };
}
