export interface Address {
  readonly host: string;
  readonly port: number;
}

export function addressOf(origin: string): Address {
  const [, scheme, ipv6, name, port] = /^(\w+):\/\/(?:\[(.*)\]|([^:]*))(?::(\d+))?/.exec(origin) ?? [];
  return { host: ipv6 ?? name ?? "", port: Number(port) || (scheme === "https" || scheme === "wss" ? 443 : 80) };
}

export function addressUrl(scheme: string, host: string, port: number): string {
  return `${scheme}://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
