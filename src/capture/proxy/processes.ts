// Who holds a TCP socket, from Linux's /proc. Elsewhere every answer is empty.
import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from "node:fs";

export interface TcpSocket {
  readonly port: number;
  readonly peerPort: number;
  readonly listening: boolean;
  readonly inode: string;
}

/** A process may end, or belong to someone else, at any step. */
function orElse<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

function* rows(table: string): Generator<TcpSocket> {
  const descriptor = orElse(undefined, () => openSync(table, "r"));
  if (descriptor === undefined) return;
  try {
    // The kernel gives whole lines, and works only for those that are read.
    const page = Buffer.allocUnsafe(16384);
    for (let size = readSync(descriptor, page); size > 0; size = readSync(descriptor, page)) {
      const lines = page.toString("latin1", 0, size).matchAll(/^ *\d+: \w+:(\w+) \w+:(\w+) (\w+)(?: +\S+){5} +(\d+)/gm);
      for (const [, port, peerPort, state, inode = ""] of lines) {
        yield { port: Number(`0x${port}`), peerPort: Number(`0x${peerPort}`), listening: state === "0A", inode };
      }
    }
  } finally {
    closeSync(descriptor);
  }
}

const tables = (networkOf: number): string[] => ["tcp", "tcp6"].map((name) => `/proc/${networkOf}/net/${name}`);

/** The listening sockets in the network that the process `networkOf` is in. */
export function listeners(networkOf: number): TcpSocket[] {
  const found: TcpSocket[] = [];
  for (const table of tables(networkOf)) {
    for (const row of rows(table)) {
      // Listeners come first.
      if (!row.listening) break;
      found.push(row);
    }
  }
  return found;
}

export function connection(networkOf: number, port: number, peerPort: number): TcpSocket | undefined {
  for (const table of tables(networkOf)) {
    for (const row of rows(table)) if (row.port === port && row.peerPort === peerPort) return row;
  }
  return undefined;
}

/** Newest first, since that is where a wrapped program is. */
export function holderOf({ inode }: TcpSocket): number | undefined {
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  const holds = (pid: number): boolean =>
    orElse([], () => readdirSync(`/proc/${pid}/fd`)).some(
      (descriptor) => orElse("", () => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) === `socket:[${inode}]`,
    );
  return pids.sort((a, b) => b - a).find(holds);
}

const readOf = (pid: number, file: string): string => orElse("", () => readFileSync(`/proc/${pid}/${file}`, "utf8"));

/** The process, its parent and so on, as far as this process. */
export function lineage(pid: number | undefined): number[] {
  if (!pid || pid === process.pid) return [];
  return [pid, ...lineage(Number(/^PPid:\s+(\d+)/m.exec(readOf(pid, "status"))?.[1]))];
}

/** With the program's name stripped of its folder. */
export function commandLineOf(pid: number): string {
  return readOf(pid, "cmdline")
    .replace(/^[^\0]*\//, "")
    .replaceAll("\0", " ");
}

export function wasStartedWith(pid: number, text: string): boolean {
  return readOf(pid, "environ").includes(text);
}
