import { type ChildProcess, spawn } from "node:child_process";
import type { Socket as DatagramSocket } from "node:dgram";
import { accessSync, closeSync, constants, openSync, readlinkSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { delimiter, join } from "node:path";
import { OfftapeError } from "../../errors.ts";

interface Sockets {
  readonly listen: Server;
  readonly dial: Socket;
  readonly datagram: DatagramSocket;
}

export interface SocketOrder<Kind extends keyof Sockets = keyof Sockets> {
  readonly kind: Kind;
  /** An address that is not loopback is added to the namespace first. */
  readonly host: string;
  readonly port: number;
}

export interface KeeperRequest extends SocketOrder {
  readonly id: number;
}

/** Id 0 says that the namespace is ready. */
export interface KeeperAnswer {
  readonly id: number;
  readonly error?: string;
}

/** A network with nothing in it but loopback. */
export interface Namespace {
  /** A process that is inside. */
  readonly pid: number;
  /** A socket that lives inside, for this process to use from outside. */
  open<Kind extends keyof Sockets>(order: SocketOrder<Kind>): Promise<Sockets[Kind]>;
  /** The command line that runs `command` inside. It execs, so the pid, stdio, signals and status are the program's. */
  enter(command: readonly string[]): string[];
  close(): void;
}

export function cannotIsolate(reason: string): OfftapeError {
  return new OfftapeError("ERR_OFFTAPE_ISOLATE", `--isolate cannot seal this run: ${reason}. Nothing was started.`);
}

const searchPath = (): string => [process.env.PATH, "/usr/bin", "/usr/sbin", "/sbin"].filter(Boolean).join(delimiter);

function findProgram(name: string): string {
  for (const folder of searchPath().split(delimiter)) {
    try {
      accessSync(join(folder, name), constants.X_OK);
      return join(folder, name);
    } catch {}
  }
  throw cannotIsolate(`${name} is not installed; it comes with util-linux`);
}

const FORBIDDEN =
  "It needs unprivileged user namespaces, which containers' default seccomp profiles, " +
  "kernel.apparmor_restrict_unprivileged_userns=1 and user.max_user_namespaces=0 each forbid";

function untilReady(keeper: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    let complaint = "";
    keeper.stderr?.on("data", (text: Buffer) => {
      complaint += text;
    });
    keeper.once("message", () => resolve());
    keeper.on("error", (error) => reject(cannotIsolate(error.message)));
    keeper.once("close", () => reject(cannotIsolate(`${complaint.trim()}. ${FORBIDDEN}`)));
  });
}

export async function createNamespace(): Promise<Namespace> {
  if (process.platform !== "linux") throw cannotIsolate("it needs Linux's network namespaces");
  const nsenter = findProgram("nsenter");
  const flags = ["--user", "--map-current-user", "--keep-caps", "--net", "--"];
  // Detached, so that Ctrl-C reaches the program and leaves its network alone.
  const keeper = spawn(findProgram("unshare"), [...flags, process.execPath, join(__dirname, "namespace-keeper.js")], {
    env: { PATH: searchPath() },
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    detached: true,
  });
  await untilReady(keeper);
  const pid = keeper.pid as number;
  if (readlinkSync(`/proc/${pid}/ns/net`) === readlinkSync("/proc/self/ns/net")) {
    keeper.kill();
    throw cannotIsolate("unshare made no new network namespace");
  }

  // Held here, the namespaces cannot be mistaken for those of a later process with the keeper's pid.
  const held = ["user", "net"].map((kind) => ({ kind, descriptor: openSync(`/proc/${pid}/ns/${kind}`, "r") }));
  const entry = held.map(({ kind, descriptor }) => `--${kind}=/proc/${process.pid}/fd/${descriptor}`);

  const waiting = new Map<number, (error: string | undefined, socket?: unknown) => void>();
  let lastId = 0;
  keeper.on("message", ({ id, error }: KeeperAnswer, socket) => waiting.get(id)?.(error, socket));
  keeper.on("close", () => {
    for (const settle of waiting.values()) settle("the namespace has closed");
  });

  return {
    pid,
    open: (order) =>
      new Promise((resolve, reject) => {
        const id = ++lastId;
        waiting.set(id, (error, socket) => {
          waiting.delete(id);
          if (error === undefined) resolve(socket as Sockets[typeof order.kind]);
          else reject(new Error(error));
        });
        keeper.send({ id, ...order }, (error) => error && waiting.get(id)?.(error.message));
      }),
    enter: (command) => [nsenter, ...entry, "--preserve-credentials", "--", ...command],
    close() {
      keeper.kill();
      for (const { descriptor } of held) closeSync(descriptor);
    },
  };
}
