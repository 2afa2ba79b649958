import { addressOf } from "../interaction/address.ts";
import { mediaType } from "../interaction/headers.ts";
import type { Frame, HttpRequest, Interaction, Outcome, Recording } from "../interaction/types.ts";
import { isLoopback, splitUrl } from "../interaction/url.ts";
import { credentialValue } from "../match/expectation.ts";
import { answerWithIds, noteIdChanges } from "../match/json-rpc.ts";
import { type Found, type Lookup, Matcher } from "../match/matcher.ts";
import type { Settings } from "../options/options.ts";
import { restorePath } from "../redact/hidden-path.ts";
import type { Redactor } from "../redact/types.ts";
import { Conversation } from "./conversation.ts";
import { recordedCall } from "./explain.ts";
import { faultInjector } from "./faults.ts";
import { Misses } from "./misses.ts";
import type { RecordedCall } from "./summary.ts";
import type { Replay, Reply, Ticket } from "./tape.ts";

/** Answers requests from one recording. */
export class Replayer {
  readonly misses: Misses;
  readonly #matcher: Matcher;
  readonly #settings: Settings;
  readonly #redactor: Redactor;
  readonly #inject: ReturnType<typeof faultInjector>;
  readonly #conversations = new Map<Ticket, Conversation>();
  readonly #learned = new Set<string>();
  #hasOwnServer = false;

  constructor(recording: Recording, settings: Settings, redactor: Redactor, recordHint: string) {
    this.#matcher = new Matcher(recording, settings);
    this.#settings = settings;
    this.#redactor = redactor;
    this.#inject = faultInjector(settings.fault, settings.seed);
    this.misses = new Misses({ matcher: this.#matcher, redactor, recordHint }, settings.clock);
  }

  find(request: HttpRequest, caseId?: string): Lookup {
    const { allowRepeats } = this.#settings;
    const lookup = this.#matcher.find(request, caseId, allowRepeats);
    return lookup.kind === "used-up" && allowRepeats ? { ...lookup, kind: "found" } : lookup;
  }

  play(request: HttpRequest, found: Found, ticket: Ticket): Replay {
    const interaction = this.#matcher.recording.at(found.position);
    const recorded = fitted(interaction, request);
    const { delayMs, failure } = this.#inject(request, recorded);
    if (!failure) this.#matcher.use(found.position);
    this.#learnKeys(request, found);
    this.misses.replayed(request, recorded);
    const outcome = failure ?? this.#opening(request, recorded, found.position, ticket);
    return { kind: "replay", outcome, paced: this.#settings.timing === "recorded", delayMs, ticket };
  }

  /** Counts a miss, and gives what its client gets. A local port that was closed stays closed, for those who poll it. */
  miss(request: HttpRequest, lookup: Lookup, caseId?: string): Outcome {
    const explanation = this.misses.ofRequest(request, lookup, caseId);
    const last = lookup.kind === "used-up" ? this.#matcher.recording.at(lookup.position) : undefined;
    return last && isLocalRefusal(last) ? last.outcome : explanation;
  }

  /** A program that waits for its own server polls it more or less often on each run, which is no difference. */
  forgiveEarlyCalls(isOwn: (host: string, port: number) => boolean): void {
    this.#hasOwnServer = true;
    this.misses.forget(({ url }) => {
      const { host, port } = addressOf(splitUrl(url).origin);
      return isOwn(host, port);
    });
  }

  hear(ticket: Ticket, frame: Frame, caseId?: string): Reply {
    const conversation = this.#conversations.get(ticket);
    const reply = conversation?.hear(frame);
    if (reply && "state" in reply) return reply;
    if (conversation && reply) this.misses.ofMessage(reply, conversation.position, caseId);
    this.#conversations.delete(ticket);
    return { frames: [], state: "miss" };
  }

  get usedCount(): number {
    return this.#matcher.usedCount;
  }

  /** With `cases`, only what they recorded. A conversation that the client left early counts too. */
  unused(cases?: readonly string[]): RecordedCall[] {
    const unfinished = new Map<number, number>();
    for (const { position, unsaid } of this.#conversations.values()) if (unsaid > 0) unfinished.set(position, unsaid);
    const { recording } = this.#matcher;
    if (this.usedCount === recording.count && unfinished.size === 0) return [];
    const selected = cases && new Set<string | undefined>(cases);
    const unused: RecordedCall[] = [];
    let position = 0;
    for (const call of recording.calls()) {
      const isUnused = !this.#matcher.isUsed(position) || unfinished.has(position);
      const isPoll = isUnused && this.#hasOwnServer && isLocalRefusal(recording.at(position));
      if (isUnused && !isPoll && (selected?.has(call.caseId) ?? true)) {
        unused.push({ ...recordedCall(position, call), unsentMessages: unfinished.get(position) });
      }
      position++;
    }
    return unused;
  }

  /** For a conversation, the outcome with only the frames that come before the client's first. */
  #opening(request: HttpRequest, outcome: Outcome, position: number, ticket: Ticket): Outcome {
    const isUpgrade = outcome.kind === "response" && outcome.status === 101;
    const mayTalk = outcome.frames || isUpgrade || mediaType(request.headers).startsWith("application/grpc");
    if (!mayTalk) return outcome;
    const conversation = new Conversation(position, request, outcome.frames ?? [], this.#matcher.rules);
    this.#conversations.set(ticket, conversation);
    return outcome.frames || outcome.kind === "unanswered" ? { ...outcome, frames: conversation.speak() } : outcome;
  }

  /** Replay may be given real keys, which reports must mask. Each is learned once, to keep calls cheap. */
  #learnKeys(request: HttpRequest, { shape, live }: Found): void {
    if (shape.holes.length === 0 && shape.credentials.length === 0) return;
    const keys = [
      ...shape.credentials.map((name) => credentialValue(request.headers, name)),
      ...shape.holes.map(([field, before, after]) => {
        const value = live.fields.get(field) ?? "";
        return value.slice(before, value.length - after);
      }),
    ].join();
    if (this.#learned.has(keys)) return;
    this.#learned.add(keys);
    this.#redactor.learn({ request });
  }
}

function isLocalRefusal({ request, outcome }: Interaction): boolean {
  return (
    outcome.kind === "error" &&
    outcome.code === "ECONNREFUSED" &&
    isLoopback(addressOf(splitUrl(request.url).origin).host)
  );
}

/** The recorded outcome with what it echoed of the request (a hidden path, a JSON-RPC id) made to echo the live one. */
function fitted({ request: recorded, outcome }: Interaction, request: HttpRequest): Outcome {
  if (outcome.kind !== "response") return outcome;
  const response = outcome.pathMarker ? restorePath(outcome, request.url) : outcome;
  return request.body.length === 0
    ? response
    : answerWithIds(response, noteIdChanges(recorded.body, request.body, new Map()));
}
