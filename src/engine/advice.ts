import { isLoopback, splitUrl } from "../interaction/url.ts";
import { changingKind, changingPart } from "../match/changing-values.ts";
import type { Difference } from "../match/differences.ts";
import { DIGEST, textOf } from "../match/fields.ts";
import type { MissFacts } from "./explain.ts";
import { shellWord } from "./shell.ts";

/** The options that would mend a miss, the likeliest first. */
export function adviceFor({ request, cause, differences, position, followsToken }: MissFacts): string[] {
  const advice: string[] = [];
  const host = splitUrl(request.url).origin.replace(/^.*\/\//, "");
  const isNewHost = position === undefined || differences.some(({ field }) => field === "origin");

  const rules = differences.map(ruleFor);
  if (rules.length > 0 && rules.every((rule) => rule !== undefined)) {
    const kinds = [...new Set(rules.map(({ kind }) => kind))].join(" and ");
    const flags = [...new Set(rules.map(({ flag }) => flag))].join(" ");
    advice.push(`That looks like ${kinds}. To leave it out of matching: ${flags}`);
  }
  for (const { field, isCredential, live } of differences) {
    if (isCredential && !live) advice.push(`Give the program a key (any value will do), or use --ignore ${field}`);
    if (isCredential && live) advice.push(`If the program has this key of its own, use --ignore ${field}`);
  }
  if (followsToken && (cause === "used-up" || asksForToken(request.url, request.body))) {
    advice.push("If a recorded token has expired since, start the clock at the time of recording: --clock recorded");
  }
  if (cause === "used-up") advice.push("To repeat the last answer: --allow-repeats");
  if (isNewHost) {
    const role = isLoopback(host.replace(/:\d+$/, "")) ? "a local service" : "a host";
    advice.push(`If this is ${role} that should stay live: --allow-host ${shellWord(host)}`);
  }
  return advice;
}

function ruleFor({ field, recorded, live }: Difference): { kind: string; flag: string } | undefined {
  const [before, after] = [recorded && textOf(recorded), live && textOf(live)];
  if (before === undefined || after === undefined || !/^(body|query|path|header)\b/.test(field)) return undefined;
  const isHidden = recorded?.[0] === DIGEST;
  const kind = changingKind(field.slice(field.lastIndexOf(".") + 1), isHidden ? undefined : before, after);
  if (kind)
    return {
      kind,
      flag: `--ignore ${shellWord(field.replace(/(?<=^body.*)\.\d+(?=\.|$)/g, ".*").replace(/#\d+$/, ""))}`,
    };
  const part = isHidden ? undefined : changingPart(before, after);
  return part && { kind: part.name, flag: `--ignore-pattern ${shellWord(part.pattern)}` };
}

function asksForToken(url: string, body: Buffer): boolean {
  return /token|auth|login|refresh|session/i.test(url) || body.includes("grant_type");
}
