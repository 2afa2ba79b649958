import { hostMatches, isLoopback, splitUrl } from "../interaction/url.ts";
import type { HostRule, Upstream } from "../options/options.ts";

/** `localhost`, `127.0.0.1` and `::1` count as one host. */
export function isAllowed(rules: readonly HostRule[], hostname: string, port: number): boolean {
  if (rules.length === 0) return false;
  const host = hostname.toLowerCase().replace(/^\[|\]$/g, "");
  return rules.some(
    (rule) =>
      (rule.port ?? port) === port && (hostMatches(rule.host, host) || (isLoopback(rule.host) && isLoopback(host))),
  );
}

/** Where a live call to `url` is sent. A WebSocket follows the rule for its HTTP origin. */
export function upstreamUrl(rules: readonly Upstream[], url: string): string {
  if (rules.length === 0) return url;
  const { origin } = splitUrl(url);
  const rule = rules.findLast((candidate) => candidate.origin === origin.replace(/^ws/, "http"));
  if (!rule) return url;
  return (origin.startsWith("ws") ? rule.url.replace(/^http/, "ws") : rule.url) + url.slice(origin.length);
}

/** Whether either side of a rule is this port on loopback. */
export function isNamedByUpstream(rules: readonly Upstream[], port: number): boolean {
  const named = rules.flatMap(({ origin, url }) => [new URL(origin), new URL(url)]);
  return named.some((url) => isLoopback(url.hostname) && Number(url.port) === port);
}
