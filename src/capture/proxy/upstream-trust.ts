import type { SecureContext, SecureContextOptions } from "node:tls";
import type { Variables } from "../node/link.ts";
import { builtin } from "../node/platform.ts";
import { readAuthorities, userAuthorities } from "./bundles.ts";

/** What a client's own TLS was set to do. Only Python says. */
export interface ClientTrust {
  readonly verifies: boolean;
  readonly usesDefaults?: boolean;
  readonly caPaths: readonly string[];
  readonly caTexts: readonly string[];
  readonly identity?: Pick<SecureContextOptions, "cert" | "key" | "passphrase">;
}

interface TlsOptions {
  readonly ca: readonly string[];
  readonly secureContext: SecureContext;
}

const USUAL: ClientTrust = { verifies: true, usesDefaults: true, caPaths: [], caTexts: [] };
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The TLS options of real calls. Each takes tens of milliseconds to make, so they are made on demand and kept. */
export class UpstreamTrust {
  readonly #env: Variables;
  readonly #ownBundles: readonly string[];
  readonly #made = new Map<string, TlsOptions>();

  /** `ownBundles` are the files that the run gave its children in place of the user's. */
  constructor(env: Variables, ownBundles: readonly string[]) {
    this.#env = env;
    this.#ownBundles = ownBundles;
  }

  optionsFor({ usesDefaults, caPaths, caTexts, identity }: ClientTrust = USUAL): TlsOptions {
    const paths = caPaths.filter((path) => !this.#ownBundles.includes(path));
    const isUsual = !!usesDefaults || paths.length < caPaths.length;
    const key = JSON.stringify([isUsual, paths, caTexts, identity]);
    let options = this.#made.get(key);
    if (!options) {
      const texts = [...(isUsual ? userAuthorities(this.#env) : []), ...paths.map(readAuthorities), ...caTexts];
      const ca = [...new Set(texts.join("\n").match(CERTIFICATE))];
      options = { ca, secureContext: builtin("node:tls").createSecureContext({ ca, ...identity }) };
      this.#made.set(key, options);
    }
    return options;
  }
}
