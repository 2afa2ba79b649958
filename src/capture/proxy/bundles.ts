import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Variables } from "../node/link.ts";
import { builtin } from "../node/platform.ts";
import { appendToPrivateFile } from "../socket/private-path.ts";

/** Variables that name a file of authorities. `always`: set even if the user has not. `adds`: the roots stay too. */
const VARIABLES: Readonly<Record<string, { readonly always?: true; readonly adds?: true }>> = {
  SSL_CERT_FILE: { always: true },
  REQUESTS_CA_BUNDLE: { always: true },
  CURL_CA_BUNDLE: { always: true },
  GIT_SSL_CAINFO: { always: true },
  GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: { always: true },
  DENO_CERT: { always: true, adds: true },
  AWS_CA_BUNDLE: {},
  CARGO_HTTP_CAINFO: {},
  HTTPLIB2_CA_CERTS: {},
  NIX_SSL_CERT_FILE: {},
  PIP_CERT: {},
};

const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** A file, or a folder of them. Nothing if it cannot be read: a client would trust nothing from it either. */
export function readAuthorities(path: string): Buffer {
  try {
    if (!statSync(path).isDirectory()) return readFileSync(path);
    return Buffer.concat(readdirSync(path).map((name) => readAuthorities(join(path, name))));
  } catch {
    return Buffer.alloc(0);
  }
}

const systemBundle = (env: Variables): string | undefined => env.SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync);

const nodeRoots = (): string => builtin("node:tls").rootCertificates.join("\n");

/**
 * Writes, for each variable, what it trusted before plus `certificate`, so that allowed hosts still verify.
 * Returns the variables.
 */
export function writeBundles(folder: string, certificate: string, env: Variables): Record<string, string> {
  const system = systemBundle(env);
  const written = new Map<string | undefined, string>();
  const variables: Record<string, string> = {};
  for (const [name, { always, adds }] of Object.entries(VARIABLES)) {
    if (!always && !env[name]) continue;
    const base = env[name] || (adds ? "" : system);
    if (!written.has(base)) {
      const file = join(folder, `authorities-${written.size + 1}.pem`);
      appendToPrivateFile(file, certificate);
      if (base !== "") appendToPrivateFile(file, base === undefined ? nodeRoots() : readAuthorities(base));
      written.set(base, file);
    }
    variables[name] = written.get(base) as string;
  }
  return variables;
}

/** Everything that the user's variables name, on top of the usual roots. */
export function userAuthorities(env: Variables): (string | Buffer)[] {
  const system = systemBundle(env);
  const files = new Set([system, env.NODE_EXTRA_CA_CERTS, ...Object.keys(VARIABLES).map((name) => env[name])]);
  const folders = env.SSL_CERT_DIR?.split(delimiter) ?? [];
  return [system ? "" : nodeRoots(), ...[...files, ...folders].map((path) => (path ? readAuthorities(path) : ""))];
}
