import type { Policy } from "../../engine/tape.ts";
import { OfftapeError } from "../../errors.ts";
import { addressUrl } from "../../interaction/address.ts";
import type { Link } from "./link.ts";
import { setImmediate } from "./platform.ts";
import { refuse, type Scope, tellAll } from "./scope.ts";

const REASON =
  "several cassettes are open, and this call has no async context that says which is its own; " +
  "make it inside the callback, or run these tests one at a time";

/** Stands for several tapes at once. A guess could give one test another's answer, so it is a miss in each. */
function unclearLink(links: Scope): Link {
  const policy: Policy = {
    live: links.every((link) => link.policy.live),
    allowHost: links.flatMap((link) => link.policy.allowHost),
    upstream: [],
    addresses: {},
    clockOffsetMs: 0,
  };
  const unclear: Link = {
    policy,
    clockOffsetMs: 0,
    passes: (host, port) => links.some((link) => link.passes(host, port)),
    tell: (event) => tellAll(links, event),
    offer: () => undefined,
    invite() {
      throw new OfftapeError("ERR_OFFTAPE_USAGE", `offtape cannot start this child process or worker: ${REASON}.`);
    },
    connect({ host, port, secure }, client) {
      const { message } = refuse(unclear, addressUrl(secure ? "https" : "http", host, port), REASON);
      setImmediate(() => client.fail({ code: "ERR_OFFTAPE_MISS", message }));
      return { data: (_chunk, more) => more(), end() {}, hold() {}, release() {} };
    },
  };
  return unclear;
}

/** The scope of code with no context: the innermost open one, provided that the others are all around it. */
export function fallbackScope(open: readonly Scope[], base: Scope): Scope | undefined {
  const last = open.at(-1);
  const links = open.flatMap((scope) => scope.slice(0, 1));
  return links.every((link) => last?.includes(link)) ? last : [unclearLink(links), ...base];
}
