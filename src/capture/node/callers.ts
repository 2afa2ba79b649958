// Whether a connection is HTTP is decided by who opens it. Its first bytes come too late: a database or a mail server
// may speak first, and a closed port must stay closed.
import type { AsyncLocalStorage } from "node:async_hooks";
import { builtin } from "./platform.ts";

export type Protocol = "http/1.1" | "h2";

/** An HTTP client's notice that its next connection is coming, perhaps after some awaits. It is good for one. */
export interface Mark {
  readonly port?: number | undefined;
  isSpent?: true;
}

let marks: AsyncLocalStorage<Mark> | undefined;
let unspent = 0;

function storageForOneMore(): AsyncLocalStorage<Mark> {
  unspent += 1;
  marks ??= new (builtin("node:async_hooks").AsyncLocalStorage)();
  return marks;
}

export function runMarked<Result>(mark: Mark, action: () => Result): Result {
  return storageForOneMore().run(mark, action);
}

/** For a client that only announces its connection. The mark spreads to the caller's code, so it names its port. */
export function markFromHere(port: number): void {
  storageForOneMore().enterWith({ port });
}

export function spend(mark: Mark | undefined = marks?.getStore()): void {
  if (!mark || mark.isSpent) return;
  mark.isSpent = true;
  unspent -= 1;
  if (unspent === 0) marks?.disable();
}

export function forgetMarks(): void {
  marks?.disable();
}

function callStack(): string {
  const { stackTraceLimit, prepareStackTrace } = Error;
  // `Reflect.set` does not throw under --frozen-intrinsics.
  Reflect.set(Error, "stackTraceLimit", 30);
  Reflect.set(Error, "prepareStackTrace", undefined);
  const { stack = "" } = new Error();
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  return stack;
}

/** Frames that open connections and never call back into the program. */
const HTTP_FRAME =
  /new ClientRequest |connect \(node:internal\/http2\/core|undici.lib.core.connect\.js|grpc-js.build.src.(transport|http_proxy)\.js/;

export function isCalledByGrpc(): boolean {
  return callStack().includes("grpc-js");
}

/** Undefined unless the code that is connecting now speaks HTTP. Then it is the version that TLS would agree on. */
export function protocolOfCaller(port: number, alpn: unknown): Protocol | undefined {
  const offered = String(ArrayBuffer.isView(alpn) ? Buffer.from(alpn as Uint8Array) : alpn);
  const first = /h2|http\/1\./.exec(offered)?.[0];
  const byAlpn = first === "h2" ? first : first === undefined ? undefined : "http/1.1";
  const mark = marks?.getStore();
  if (mark && !mark.isSpent && (mark.port ?? port) === port) {
    spend(mark);
    return byAlpn ?? "http/1.1";
  }
  if (byAlpn) return byAlpn;
  return HTTP_FRAME.test(callStack()) ? "http/1.1" : undefined;
}
