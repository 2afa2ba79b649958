import { messageOf } from "../errors.ts";
import type { Frame, HttpRequest, Outcome, Recording } from "../interaction/types.ts";
import { isLoopback } from "../interaction/url.ts";
import type { Settings } from "../options/options.ts";
import type { Redactor } from "../redact/types.ts";
import { Capture } from "./capture.ts";
import { GARBLED, isSound } from "./events.ts";
import { MODES } from "./modes.ts";
import { Replayer } from "./replayer.ts";
import { isAllowed, isNamedByUpstream, upstreamUrl } from "./routes.ts";
import type { Mode } from "./summary.ts";
import { jsonResponse } from "./synthetic.ts";
import type { Decision, DoorEvent, Policy, Replay, Reply, Tape, Ticket } from "./tape.ts";

export interface EngineSetup {
  readonly mode: Mode;
  readonly settings: Settings;
  /** What to replay. Empty in the modes that replay nothing. */
  readonly recording: Recording;
  readonly redactor: Redactor;
  readonly recordHint: string;
  readonly clockOffsetMs: number;
  /** Milliseconds since the run began. */
  readonly elapsed: () => number;
  readonly onRequest?: (request: HttpRequest) => void;
  readonly onMiss?: () => void;
}

/** Decides what becomes of every request of one run. It touches no socket, file or clock. */
export class Engine implements Tape {
  readonly policy: Policy;
  readonly replayer: Replayer;
  readonly capture: Capture;
  readonly addresses: Record<string, readonly string[]> = Object.create(null);
  readonly launcherHosts: Set<string> = new Set();
  readonly problems: Set<string> = new Set();
  /** What a damaged recording or a user's normaliser threw. Doors cannot take an exception, so it waits for the end. */
  failure?: unknown;
  caseId?: string;
  readonly #setup: EngineSetup;
  readonly #ownPorts = new Set<number>();
  #lastTicket = 0;

  constructor(setup: EngineSetup) {
    const { mode, settings, recording, redactor, recordHint, clockOffsetMs } = setup;
    const { allowHost, upstream } = settings;
    this.#setup = setup;
    const { live, ending } = MODES[mode];
    const keepsNothing = live && ending === "discard";
    this.policy = { live, keepsNothing, allowHost, upstream, addresses: recording.info.addresses, clockOffsetMs };
    this.capture = new Capture(redactor);
    this.replayer = new Replayer(recording, settings, redactor, recordHint);
  }

  passes(host: string, port: number): boolean {
    if (isAllowed(this.policy.allowHost, host, port)) return true;
    return this.#ownPorts.has(port) && isLoopback(host) && !isNamedByUpstream(this.policy.upstream, port);
  }

  decide(request: HttpRequest): Decision {
    const ticket = ++this.#lastTicket;
    try {
      return this.#decide(request, ticket);
    } catch (error) {
      this.failure ??= error;
      const message = `offtape: ${this.mask(messageOf(error))}`;
      return refusal(jsonResponse(424, { code: "ERR_OFFTAPE_FAILED", message }, [["x-should-retry", "false"]]), ticket);
    }
  }

  settle(ticket: Ticket, outcome: Outcome): void {
    this.capture.settle(ticket, outcome);
  }

  hear(ticket: Ticket, frame: Frame): Reply {
    const reply = this.replayer.hear(ticket, frame, this.caseId);
    if (reply.state === "miss") this.#setup.onMiss?.();
    return reply;
  }

  tell(event: DoorEvent): void {
    if (!isSound(event)) {
      this.problems.add(GARBLED);
      return;
    }
    switch (event.kind) {
      case "environment":
        this.#setup.redactor.learnEnvironment(event.variables);
        break;
      case "listening":
        this.#ownPorts.add(event.port);
        this.replayer.forgiveEarlyCalls((host, port) => this.passes(host, port));
        break;
      case "lookup":
        // IPv4 and IPv6 addresses may come from separate queries.
        this.addresses[event.host] = [...new Set([...(this.addresses[event.host] ?? []), ...event.addresses])];
        break;
      case "launcher":
        this.launcherHosts.add(event.host);
        break;
      case "problem":
        this.problems.add(event.message);
        break;
      case "refused":
        this.replayer.misses.ofRefusal(event.method, event.url, event.reason, this.caseId);
        this.#setup.onMiss?.();
    }
  }

  /** `text` without any secret that this run has seen so far. */
  mask(text: string): string {
    return this.#setup.redactor.mask(text);
  }

  #decide(request: HttpRequest, ticket: Ticket): Decision {
    const { mode, elapsed, onRequest, onMiss } = this.#setup;
    const { replays, live } = MODES[mode];
    const { caseId, replayer } = this;
    onRequest?.(request);
    const lookup = replays ? replayer.find(request, caseId) : ({ kind: "none" } as const);
    if (lookup.kind === "found") return replayer.play(request, lookup, ticket);
    if (live) {
      this.capture.open(ticket, { request, startMs: Math.round(elapsed()), caseId });
      return { kind: "forward", url: upstreamUrl(this.policy.upstream, request.url), ticket };
    }
    const answer = replayer.miss(request, lookup, caseId);
    onMiss?.();
    return refusal(answer, ticket);
  }
}

function refusal(outcome: Outcome, ticket: Ticket): Replay {
  return { kind: "replay", outcome, paced: false, delayMs: 0, ticket };
}
