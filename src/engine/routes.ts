import { hostMatches, isLoopback } from "../interaction/url.ts";
import type { HostRule } from "../options/options.ts";

/** `localhost`, `127.0.0.1` and `::1` count as one host. */
export function isAllowed(rules: readonly HostRule[], hostname: string, port: number): boolean {
  if (rules.length === 0) return false;
  const host = hostname.toLowerCase().replace(/^\[|\]$/g, "");
  return rules.some(
    (rule) =>
      (rule.port ?? port) === port && (hostMatches(rule.host, host) || (isLoopback(rule.host) && isLoopback(host))),
  );
}
