import { excerpt } from "../input/quote.ts";

export type FaultEffect =
  | { readonly kind: "status"; readonly status: number; readonly retryAfter?: string }
  | { readonly kind: "latency"; readonly minMs: number; readonly maxMs: number }
  | { readonly kind: "offline" | "reset" | "hang" | "cut" };

export interface Fault {
  readonly effect: FaultEffect;
  readonly first?: number;
  readonly every?: number;
  readonly rate?: number;
  readonly host?: string;
  readonly method?: string;
}

const BARE_KINDS = ["offline", "reset", "hang", "cut"] as const;

/** What may follow each key of a spec, with an example for the error message. */
const PARTS: Readonly<Record<string, readonly [form: RegExp, example: string]>> = {
  status: [/^[2-5]\d\d$/, "status=429"],
  latency: [/^\d{1,9}(\.\.\d{1,9})?$/, "latency=200 or latency=50..400"],
  ...Object.fromEntries(BARE_KINDS.map((kind) => [kind, [/^$/, kind]])),
  "retry-after": [/^\d+$/, "retry-after=1"],
  first: [/^[1-9]\d*$/, "first=2"],
  every: [/^[1-9]\d*$/, "every=3"],
  rate: [/^(0?\.\d+|0|1(\.0+)?)$/, "rate=0.1"],
  host: [/^[^\s/]+$/, "host=api.example.com"],
  method: [/^[a-z-]+$/i, "method=POST"],
};

/** Reads a spec such as `status=429,first=2`. Throws an error that says what is wrong with it. */
export function parseFault(spec: string): Fault {
  const parts = new Map<string, string>();
  for (const part of spec.split(",")) {
    const [key = "", value = ""] = part.trim().split(/=(.*)/);
    const rule = Object.hasOwn(PARTS, key) ? PARTS[key] : undefined;
    if (!rule) throw new Error(`"${excerpt(key)}" is not one of: ${Object.keys(PARTS).join(", ")}`);
    if (!rule[0].test(value) || parts.has(key)) throw new Error(`write "${key}" once, as in ${rule[1]}`);
    parts.set(key, value);
  }
  const number = (key: string): number | undefined => (parts.has(key) ? Number(parts.get(key)) : undefined);
  return {
    effect: effectOf(parts),
    first: number("first"),
    every: number("every"),
    rate: number("rate"),
    host: parts.get("host")?.toLowerCase(),
    method: parts.get("method")?.toUpperCase(),
  };
}

function effectOf(parts: ReadonlyMap<string, string>): FaultEffect {
  const kinds = ["status", "latency", ...BARE_KINDS] as const;
  const [kind, ...others] = kinds.filter((name) => parts.has(name));
  if (!kind || others.length > 0) throw new Error(`a fault has exactly one of: ${kinds.join(", ")}`);
  if (kind === "status") return { kind, status: Number(parts.get(kind)), retryAfter: parts.get("retry-after") };
  if (parts.has("retry-after")) throw new Error("retry-after goes with status");
  if (kind !== "latency") return { kind };
  const [minMs = 0, maxMs = minMs] = String(parts.get(kind)).split("..").map(Number);
  if (maxMs < minMs) throw new Error("write the shorter latency first");
  return { kind, minMs, maxMs };
}
