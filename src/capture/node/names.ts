// Name look-ups that the program makes itself: recorded when live, and answered from the recording in a replay.
import type { LookupAddress, LookupOptions } from "node:dns";
import { isAllowed } from "../../engine/routes.ts";
import { codeOf } from "../../errors.ts";
import { isLoopback } from "../../interaction/url.ts";
import { isCalledByGrpc } from "./callers.ts";
import type { Link } from "./link.ts";
import type { Method, Patches } from "./patch.ts";
import { builtin, setImmediate } from "./platform.ts";
import { currentScope, refuse } from "./scope.ts";

/** From a range kept for documentation. It is the address of a name that only `--upstream` knows. */
const STAND_IN = "192.0.2.1";

const names = new Map<string, string>();
let isForRealConnection = false;

/** The name that the program resolved to this address, so that rules about hosts still apply. */
export function nameOf(address: string): string {
  return names.get(address) ?? address;
}

/** The look-up of a connection that was let through is Node's, not the program's. */
export function withRealNames<Result>(connect: () => Result): Result {
  isForRealConnection = true;
  try {
    return connect();
  } finally {
    isForRealConnection = false;
  }
}

/** Hosts share addresses, and an allowed one must not open the way to one that is on tape. */
function remember(host: string, addresses: readonly string[], isOnTape: boolean): void {
  for (const address of addresses)
    if (!isLoopback(address) && (isOnTape || !names.has(address))) names.set(address, host);
}

function isAllowedName({ policy }: Link, host: string): boolean {
  return policy.allowHost.some((rule) => isAllowed([rule], host, rule.port ?? 0));
}

/** The runs that have a say about `host`. */
function linksFor(host: unknown): Link[] {
  if (isForRealConnection || typeof host !== "string" || !host || isLoopback(host)) return [];
  return currentScope().filter((link) => !isAllowedName(link, host));
}

function notFound(host: string): Error {
  return Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), {
    code: "ENOTFOUND",
    syscall: "getaddrinfo",
    hostname: host,
  });
}

/** The addresses of `name` in `family` (0 for both). `ask` asks the network. Rejects when there are none. */
async function resolve(name: string, family: number, ask: () => Promise<string[]>): Promise<string[]> {
  const host = name.toLowerCase();
  const links = linksFor(host);
  const replay = links.find((link) => !link.policy.live);
  let failure: unknown = notFound(name);
  let addresses: readonly string[];
  if (replay) {
    const recorded = replay.policy.addresses;
    if (!Object.hasOwn(recorded, host)) throw refuse(replay, `dns://${host}`, "this name look-up was not recorded");
    addresses = recorded[host] ?? [];
  } else {
    addresses = await ask().catch((error: unknown) => {
      failure = error;
      const isMapped = links.some(({ policy }) =>
        policy.upstream.some(({ origin }) => origin.split(/:\/\/|:/)[1] === host),
      );
      return isMapped ? [STAND_IN] : [];
    });
  }
  for (const link of links) if (link.policy.live) link.tell({ kind: "lookup", host, addresses });
  remember(host, addresses, links.length > 0);
  const wanted = addresses.filter((address) => family === 0 || familyOf(address) === family);
  if (wanted.length === 0) throw failure;
  return wanted;
}

const familyOf = (address: string): number => (address.includes(":") ? 6 : 4);

type LookupArgument = LookupOptions | number | undefined;

function isProgramsLookup(host: unknown): host is string {
  if (isForRealConnection || typeof host !== "string" || !host || isLoopback(host)) return false;
  return currentScope().length > 0 && !builtin("node:net").isIP(host);
}

function patchLookups(patches: Patches): void {
  const dns = builtin("node:dns");
  const realLookup = dns.promises.lookup;
  const lookup = async (host: string, argument: LookupArgument): Promise<LookupAddress | LookupAddress[]> => {
    const options = typeof argument === "number" ? { family: argument } : (argument ?? {});
    const family = Number(String(options.family ?? 0).replace("IPv", ""));
    const ask = async (): Promise<string[]> =>
      (await realLookup(host, { ...options, all: true })).map((each) => each.address);
    const found = (await resolve(host, family, ask)).map((address) => ({ address, family: familyOf(address) }));
    return options.all ? found : (found[0] as LookupAddress);
  };

  patches.replace<Method<unknown, [string, LookupArgument]>>(dns.promises, "lookup", (original) => {
    return (host, options) => (isProgramsLookup(host) ? lookup(host, options) : original(host, options));
  });
  patches.replace<Method<unknown, [string, ...unknown[]]>>(dns, "lookup", (original) => {
    return (host, ...rest) => {
      const callback = rest.at(-1) as (...result: unknown[]) => void;
      if (!isProgramsLookup(host) || typeof callback !== "function") return original(host, ...rest);
      lookup(host, rest.length > 1 ? (rest[0] as LookupArgument) : undefined).then(
        (found) => setImmediate(callback, null, ...(Array.isArray(found) ? [found] : [found.address, found.family])),
        (error) => setImmediate(callback, error),
      );
      return {};
    };
  });
}

/** Node's own request object for a query. An error is its code. */
interface Query {
  oncomplete(code: string | number, result?: unknown, ttls?: number[]): void;
}
type QueryMethod = Method<object, [Query, string], number>;

const ADDRESS_QUERIES: Readonly<Record<string, number>> = { queryA: 4, queryAaaa: 6 };

function addressQuery(send: QueryMethod, family: number): QueryMethod {
  return function (query, host) {
    if (!isProgramsLookup(host)) return send.call(this, query, host);
    const complete = query.oncomplete.bind(query);
    const ask = (): Promise<string[]> =>
      new Promise((succeed, fail) => {
        query.oncomplete = (code, result) => (code ? fail({ code }) : succeed(result as string[]));
        const code = send.call(this, query, host);
        if (code) fail({ code });
      });
    resolve(host, family, ask).then(
      (addresses) =>
        setImmediate(
          complete,
          0,
          addresses,
          addresses.map(() => 60),
        ),
      (error) => setImmediate(complete, codeOf(error) ?? "ENOTFOUND"),
    );
    return 0;
  };
}

function otherQuery(send: QueryMethod): QueryMethod {
  return function (query, host) {
    const replay = linksFor(host).find((link) => !link.policy.live);
    if (!replay) return send.call(this, query, host);
    // grpc-js asks every host for a TXT record of settings, and expects most to have none.
    const error = isCalledByGrpc()
      ? undefined
      : refuse(replay, `dns://${host}`, "only look-ups of addresses are replayed");
    setImmediate(() => query.oncomplete(codeOf(error) ?? "ENODATA"));
    return 0;
  };
}

/** Every `resolve*` function, of every resolver, with a callback or a promise, ends in one native class. */
function patchQueries(patches: Patches): void {
  const channel: object = Object.getPrototypeOf(Reflect.get(new (builtin("node:dns").Resolver)(), "_handle"));
  for (const name of Object.getOwnPropertyNames(channel).filter((key) => /^(query|getHostByAddr)/.test(key))) {
    const family = ADDRESS_QUERIES[name];
    patches.replace<QueryMethod>(channel, name, (send) => (family ? addressQuery(send, family) : otherQuery(send)));
  }
}

export function patchNames(patches: Patches): void {
  patches.whenLoaded(["dns", "dns/promises"], () => {
    patchLookups(patches);
    patchQueries(patches);
  });
}
