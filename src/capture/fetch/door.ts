// Most of a replayed fetch's cost is fetch's own machinery. This door answers a plain replay itself, and leaves every
// other call to the real fetch, and so to the socket door.
import { withoutHeaders } from "../../interaction/headers.ts";
import { tellEnvironment } from "../node/environment.ts";
import type { Patches } from "../node/patch.ts";
import { hidden, nextTurn, realGlobal } from "../node/platform.ts";
import { currentScope } from "../node/scope.ts";
import { plainRequest } from "./request.ts";
import { type Respond, responder } from "./response.ts";

/** The newer comes first, and where it exists the older only forwards to it, unless the program has set it. */
const DISPATCHERS = [Symbol.for("undici.globalDispatcher.2"), Symbol.for("undici.globalDispatcher.1")];

const verdicts = new WeakMap<object, boolean>();

/** Any other dispatcher may have a proxy, a filter, retries or mocks, and must see each request. */
function isStock(dispatcher: object): boolean {
  if (dispatcher.constructor.name === "Dispatcher1Wrapper") return true;
  return (
    dispatcher.constructor.name === "Agent" &&
    Reflect.get(dispatcher, "dispatch") === Reflect.get(Object.getPrototypeOf(dispatcher), "dispatch") &&
    hidden<() => void>(dispatcher, "factory")?.name === "defaultFactory" &&
    Object.values(hidden<object>(dispatcher, "options") ?? {}).every(
      (value) => value === undefined || value === Infinity,
    )
  );
}

function hasStockDispatcher(): boolean {
  return DISPATCHERS.every((key) => {
    const dispatcher: object | undefined = Reflect.get(realGlobal, key);
    if (dispatcher && !verdicts.has(dispatcher)) verdicts.set(dispatcher, isStock(dispatcher));
    return !dispatcher || verdicts.get(dispatcher);
  });
}

let respond: Respond | undefined;

/** Some servers put a subclass in the place of `Response`, and some polyfills a stranger. */
function findResponder(): Respond | undefined {
  let found = realGlobal.Response;
  while (found && Object.getPrototypeOf(found).prototype) found = Object.getPrototypeOf(found);
  return found && "formData" in found.prototype && Object.hasOwn(found.prototype, "clone")
    ? responder(found)
    : undefined;
}

/** Undefined unless this is a plain call in a replay. */
function replay(real: typeof fetch, input: unknown, init: RequestInit): Promise<Response> | undefined {
  const scope = currentScope();
  const [link] = scope;
  if (!link || link.policy.live || typeof init !== "object") return undefined;
  const request = plainRequest(input, init);
  const { signal, redirect } = init;
  if (!request || signal?.aborted) return undefined;
  respond ??= findResponder();
  const make = respond;
  if (!make || !hasStockDispatcher()) return undefined;
  // Node 20 can send text again after a redirect, and bytes not.
  const isText = !ArrayBuffer.isView(init.body);
  // A real call is sent on a later turn too. One that is aborted at once was never recorded, and timers must not starve.
  return nextTurn().then(() => {
    signal?.throwIfAborted();
    tellEnvironment(scope);
    const answer = link.offer(request);
    if (answer) return make(request, answer, signal ?? undefined);
    // By now the program may have changed its own arguments.
    const { url, method, headers, body } = request;
    const lines = withoutHeaders(headers, "host") as [string, string][];
    const sent = isText ? body.toString() : body;
    return real(url, { method, headers: lines, body: body.length > 0 ? sent : null, signal, redirect });
  });
}

export function patchFetch(patches: Patches): void {
  // A mock, a polyfill or a tracer that stands in Node's place must still be called. So must this door, only once.
  if (!String(globalThis.fetch).includes("internal/deps/undici")) return;
  patches.replace<typeof fetch>(globalThis, "fetch", (real) => {
    return (input, init) => replay(real, input, init ?? {}) ?? real(input, init);
  });
}
