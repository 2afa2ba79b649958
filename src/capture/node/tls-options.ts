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

let extra: string | undefined;

/** All that this process trusts, if NODE_EXTRA_CA_CERTS adds to it. The coordinator may have been started without. */
function widerTrust(): readonly string[] | undefined {
  const path = process.env.NODE_EXTRA_CA_CERTS;
  if (!path) return undefined;
  const tls = builtin("node:tls") as typeof import("node:tls") & { getCACertificates?(): string[] };
  if (tls.getCACertificates) return tls.getCACertificates();
  try {
    extra ??= builtin("node:fs").readFileSync(path, "utf8");
    return [...tls.rootCertificates, extra];
  } catch {
    // Node carries on without a file that it cannot read.
    return undefined;
  }
}

/** What the real connection must take from the client. `checkServerIdentity: true` says that it has its own. */
export function travellingOptions(options: ConnectionOptions): NonNullable<Destination["tls"]> {
  const tls = builtin("node:tls");
  const { secureContext, servername, checkServerIdentity = tls.checkServerIdentity } = options;
  const source = secureContext ? madeFrom.get(secureContext) : options;
  const isLax = process.env.NODE_TLS_REJECT_UNAUTHORIZED === "0";
  const ca = source && !source.ca && widerTrust();
  return {
    ...Object.fromEntries(CONTEXT_OPTIONS.flatMap((name) => (source?.[name] ? [[name, source[name]]] : []))),
    ...(ca && { ca }),
    // Only a context made before an in-process tape opened is unknown, and that one need not leave the thread.
    ...(!source && { secureContext }),
    ...(servername && { servername }),
    ...(checkServerIdentity !== tls.checkServerIdentity && { checkServerIdentity: true }),
    rejectUnauthorized: "rejectUnauthorized" in options ? options.rejectUnauthorized !== false : !isLax,
  };
}
