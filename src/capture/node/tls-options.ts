import type { ConnectionOptions, SecureContext, SecureContextOptions } from "node:tls";
import type { Destination } from "../server/types.ts";
import { builtin } from "./platform.ts";

const CONTEXT_OPTIONS = [
  "ca",
  "cert",
  "key",
  "pfx",
  "passphrase",
  "crl",
  "ciphers",
  "ecdhCurve",
  "sigalgs",
  "minVersion",
  "maxVersion",
  "secureOptions",
  "secureProtocol",
] as const;

const madeFrom = new WeakMap<SecureContext, SecureContextOptions>();

/** A context is native and cannot travel, so the options that made it are kept. */
export function rememberContext(context: SecureContext, options: SecureContextOptions = {}): void {
  madeFrom.set(context, options);
}

let extraAuthorities: string | undefined;

/** What this process trusts beyond Node's own list. The coordinator's process may have been started without it. */
function readExtraAuthorities(): string {
  try {
    extraAuthorities ??= builtin("node:fs").readFileSync(process.env.NODE_EXTRA_CA_CERTS ?? "", "utf8");
  } catch {
    // Node carries on without a file that it cannot read.
    extraAuthorities = "";
  }
  return extraAuthorities;
}

/** What the real connection must take from the client. `checkServerIdentity: true` says that it has its own. */
export function travellingOptions(options: ConnectionOptions): NonNullable<Destination["tls"]> {
  const tls = builtin("node:tls");
  const { secureContext, servername, checkServerIdentity = tls.checkServerIdentity } = options;
  const source = secureContext ? madeFrom.get(secureContext) : options;
  const isLax = process.env.NODE_TLS_REJECT_UNAUTHORIZED === "0";
  const extra = source && !source.ca && readExtraAuthorities();
  return {
    ...Object.fromEntries(CONTEXT_OPTIONS.flatMap((name) => (source?.[name] ? [[name, source[name]]] : []))),
    ...(extra && { ca: [...tls.rootCertificates, extra] }),
    // Only a context made before an in-process tape opened is unknown, and that one need not leave the thread.
    ...(!source && { secureContext }),
    ...(servername && { servername }),
    ...(checkServerIdentity !== tls.checkServerIdentity && { checkServerIdentity: true }),
    rejectUnauthorized: "rejectUnauthorized" in options ? options.rejectUnauthorized !== false : !isLax,
  };
}
