import type { HttpRequest, Interaction } from "../interaction/types.ts";
import type { Fault } from "./faults.ts";

type OneOrMany<T> = T | readonly T[];

/** The same names serve as flags (`--allow-host`), keys of `offtape.config.json` and library options. */
export interface Options {
  /** Fields left out of matching: `query.ts`, `body.items.*.at`, `header.accept`, `path.3`. */
  readonly ignore?: OneOrMany<string>;
  /** Text left out of every compared value. */
  readonly ignorePattern?: OneOrMany<string | RegExp>;
  /** More request headers that decide a match. */
  readonly matchHeader?: OneOrMany<string>;
  /** More names whose values are secrets. */
  readonly redact?: OneOrMany<string>;
  /** More environment variables whose values are secrets. */
  readonly redactEnv?: OneOrMany<string>;
  /** Names that look secret and are not. */
  readonly keep?: OneOrMany<string>;
  /** Hosts whose paths are stored readably, or `*`. By default a path is kept only as digests. */
  readonly showPaths?: OneOrMany<string>;
  /** `HOST` or `HOST:PORT`: goes live in every mode and is never recorded. */
  readonly allowHost?: OneOrMany<string>;
  /** `ORIGIN=URL`: when live, calls to `ORIGIN` go to `URL` and are stored as `ORIGIN`. */
  readonly upstream?: OneOrMany<string>;
  /** Lets a replay pass that leaves recordings unused. Default `false`. */
  readonly allowUnused?: boolean;
  /** Repeats the last answer to a request once its recordings are used up. Default `false`. */
  readonly allowRepeats?: boolean;
  /** How fast answers replay. Default `instant`. */
  readonly timing?: "instant" | "recorded";
  /** With `recorded`, `Date` in Node processes starts at the time of recording. Default `real`. */
  readonly clock?: "real" | "recorded";
  /** Failures to inject into a replay, such as `status=429,first=2`. */
  readonly fault?: OneOrMany<string>;
  /** Fixes the sequence of random faults. Default 1. */
  readonly seed?: number;
  /** Stops at the first miss or failed case. Default `false`. */
  readonly bail?: boolean;
  /** Linux: runs a replayed command in a network namespace. Default `false`. */
  readonly isolate?: boolean;
  /** An older recording fails: `30d`, `12h`. By default there is no limit. */
  readonly maxAge?: string;
  /** Rewrites both the live and the recorded request before they are compared. */
  readonly normalize?: (request: HttpRequest) => HttpRequest;
  /** Returns an edited interaction, `null` to drop it, or nothing to keep it. Secrets are removed afterwards. */
  readonly beforeSave?: (interaction: Interaction) => Interaction | null | undefined;
}

export interface HostRule {
  /** Lower case, without brackets. May start with `*`. */
  readonly host: string;
  readonly port?: number;
}

export interface Upstream {
  readonly origin: string;
  /** Without a trailing slash. */
  readonly url: string;
}

/** Options after validation: defaults filled in and shorthand undone. */
export interface Settings extends Pick<Options, "normalize" | "beforeSave"> {
  readonly ignore: readonly string[];
  readonly ignorePattern: readonly RegExp[];
  readonly matchHeader: readonly string[];
  readonly redact: readonly string[];
  readonly redactEnv: readonly string[];
  readonly keep: readonly string[];
  readonly showPaths: readonly string[];
  readonly allowHost: readonly HostRule[];
  readonly upstream: readonly Upstream[];
  readonly allowUnused: boolean;
  readonly allowRepeats: boolean;
  readonly timing: "instant" | "recorded";
  readonly clock: "real" | "recorded";
  readonly fault: readonly Fault[];
  readonly seed: number;
  readonly bail: boolean;
  readonly isolate: boolean;
  /** In milliseconds. */
  readonly maxAge?: number;
}
