import { BlockList, isIP } from "node:net";
import { isLoopback } from "../../interaction/url.ts";
import type { Variables } from "../node/link.ts";
import type { Destination } from "../server/types.ts";

const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** One entry of NO_PROXY, as curl, Python and Go read it: a name covers its subdomains, and a range its addresses. */
function exempts(entry: string, { host, port }: Destination): boolean {
  const [network = "", bits] = entry.split("/");
  if (bits && isIP(network)) {
    const range = new BlockList();
    range.addSubnet(network, Math.min(Number.parseInt(bits, 10) || 0, isIP(network) === 4 ? 32 : 128), family(network));
    return isIP(host) > 0 && range.check(host, family(host));
  }
  const name = entry.replace(/^\*?\./, "").replace(/[[\]]/g, "");
  return entry === "*" || [host, `${host}:${port}`].some((place) => place === name || place.endsWith(`.${name}`));
}

/** The proxy that the program would have used for `target` without offtape. */
export function userProxy(target: Destination, env: Variables): string | undefined {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const proxy = read(target.secure ? "https_proxy" : "http_proxy") || read("all_proxy");
  if (!proxy || isLoopback(target.host)) return undefined;
  const entries = (read("no_proxy") ?? "").toLowerCase().match(/[^\s,]+/g) ?? [];
  return entries.some((entry) => exempts(entry, target)) ? undefined : proxy;
}
