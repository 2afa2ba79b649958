export interface UrlParts {
  /** Scheme, host and port. */
  readonly origin: string;
  /** As written, starting with `/`. */
  readonly path: string;
  /** As written, without the `?`. */
  readonly query: string;
}

/** Splits without normalising: `new URL` would resolve `/a/../b`, which a server sees as written. */
export function splitUrl(url: string): UrlParts {
  const mark = url.indexOf("?");
  const end = mark < 0 ? url.length : mark;
  const slash = url.indexOf("/", url.indexOf("//") + 2);
  const hasPath = slash >= 0 && slash < end;
  return {
    origin: url.slice(0, hasPath ? slash : end),
    path: hasPath ? url.slice(slash, end) : "/",
    query: url.slice(end + 1),
  };
}

/** Text that is not percent-encoded UTF-8 stays as written: a lossy decoding would make different texts equal. */
export function percentDecode(text: string): string {
  try {
    return text.includes("%") ? decodeURIComponent(text) : text;
  } catch {
    return text;
  }
}

/** The decoded pairs of a query or a form, in order. */
export function pairsOf(query: string): [name: string, value: string][] {
  return query
    .replaceAll("+", " ")
    .split("&")
    .filter(Boolean)
    .map((pair) => {
      const equals = pair.includes("=") ? pair.indexOf("=") : pair.length;
      return [percentDecode(pair.slice(0, equals)), percentDecode(pair.slice(equals + 1))];
    });
}

/** The decoded segments: `/a/b%20c/` gives `["a", "b c", ""]`. */
export function segmentsOf(path: string): string[] {
  const segments = path.slice(1).split("/");
  return path.includes("%") ? segments.map(percentDecode) : segments;
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|.*\.localhost|(\[?::ffff:)?127(\.\d+){3}\]?|0\.0\.0\.0|\[?::1?\]?)$/i.test(hostname);
}

/** One spelling for every loopback origin whose port the system picked, since that port differs on each run. */
export function stableOrigin(origin: string): string {
  const [, scheme, host = "", port] = /^(\w+):\/\/(.+):(\d{5})$/.exec(origin) ?? [];
  return Number(port) >= 32768 && isLoopback(host) ? `${scheme}://localhost:*` : origin;
}

/** Whether `host` is named by `pattern`: a name, `*.example.com` or `*`. */
export function hostMatches(pattern: string, host: string): boolean {
  return pattern.startsWith("*") ? host.endsWith(pattern.slice(1)) : pattern === host;
}

/** A URL that a person or another tool wrote, as `HttpRequest` has it. `undefined` when its host or port is invalid. */
export function normalUrl(url: string): string | undefined {
  const [, origin = "", rest = ""] = /^([^/]*\/\/[^/?#]*)([^#]*)/.exec(url) ?? [];
  // Parsing is slow, and a host may hold a placeholder, which no parser accepts.
  const isNormal = /^[a-z]+:\/\/[a-z\d.-]+(:(?!80$|443$)[1-9]\d{0,3})?$/.test(origin) || origin.includes("[redacted");
  try {
    return `${isNormal ? origin : new URL(origin).origin}${rest.startsWith("/") ? "" : "/"}${rest}`;
  } catch {
    return undefined;
  }
}
