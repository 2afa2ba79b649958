import { unescape as percentDecode } from "node:querystring";
import { handedToken, REDACTED } from "../interaction/placeholders.ts";
import type { HttpRequest } from "../interaction/types.ts";
import { splitUrl } from "../interaction/url.ts";
import { isBinary } from "./binary.ts";
import { partsOf } from "./by-header.ts";
import { sameLength } from "./by-value.ts";
import type { SecretVariable } from "./environment.ts";
import { type Finder, identityOf, type Reading } from "./finder.ts";
import { claimsOf, unsignedCopy } from "./jwt.ts";
import { type Piece, PieceMap, piecesOf, type Traffic, textPiece } from "./pieces.ts";
import { applyEdits, type Edit, merge, NO_SPANS, type Span } from "./span.ts";

const WEBHOOK_PATH = "the path of a webhook";

const ISSUED = /^(?:JWT|cookie|secret header|secret name "(?!.*(?:key|secret|password)"))/i;

/** A secret that the program first saw in a response. */
interface Received {
  /** Its number, once a request has sent it back. */
  number?: number;
  /** It came as a token or a cookie does. Anything else may be an echo of a key that the program has anyway. */
  isIssued?: boolean;
  /** It stood in a binary body, where nothing may move. */
  keepsLength?: boolean;
  standIn?: string;
}

export const placeholderEdit = ({ start, end, filler, quote = "" }: Span, text = REDACTED): Edit => ({
  start,
  end,
  text: filler ?? quote + text + quote,
});

/** All the secrets in a session: where each is, where it came from, and so what takes its place. */
export class Survey {
  readonly finder: Finder;
  /** The variables whose values were sent. */
  readonly sentVariables = new Set<SecretVariable>();
  /** Whether the program sent a JWT that it must have signed itself. */
  sentOwnJwt = false;
  /** The values removed so far. */
  count = 0;
  /** Only the texts that hold a secret. */
  readonly #spans = new PieceMap<readonly Span[]>();
  /** By identity. `null` for a secret that the program had before any response held it. */
  readonly #origins = new Map<string, Received | null>();
  readonly #sentBack = new Set<Received>();
  readonly #pieces: Piece[] = [];
  readonly #notedValues = new Set<string>();

  constructor(finder: Finder, session: readonly Traffic[]) {
    this.finder = finder;
    // Headers repeat from call to call, and each is searched once.
    const seen = new PieceMap<true>();
    for (const traffic of session) {
      for (const piece of piecesOf(traffic, finder.names)) {
        if (piece.content.length === 0 || seen.get(piece)) continue;
        if (typeof piece.content === "string") seen.set(piece, true);
        this.#pieces.push(piece);
      }
    }
    const readings = this.#pieces.map((piece) => finder.read(piece));
    for (const { request } of session) learnWebhook(finder, request);
    for (const [index, piece] of this.#pieces.entries()) this.#complete(piece, readings[index] as Reading);
    this.#numberSentBack();
  }

  /** In order and without overlaps. */
  spansOf(piece: Piece): readonly Span[] {
    return this.#spans.get(piece) ?? NO_SPANS;
  }

  editsOf(piece: Piece): Edit[] {
    const spans = this.spansOf(piece);
    this.count += spans.length;
    return spans.map((span) => placeholderEdit(span, this.standInOf(span)));
  }

  /** Undefined when the plain placeholder will do. */
  standInOf({ value, wildcard }: Span): string | undefined {
    const received = wildcard ? undefined : this.#origins.get(identityOf(value));
    if (!received) return undefined;
    received.standIn ??= this.#makeStandIn(value, received);
    return received.standIn === REDACTED ? undefined : received.standIn;
  }

  #makeStandIn(value: string, { number, keepsLength }: Received): string {
    const placeholder = number === undefined ? REDACTED : handedToken(number);
    const claims = claimsOf(value);
    if (!claims) return keepsLength && number !== undefined ? sameLength(placeholder, value.length) : placeholder;
    const edits = this.finder.find(textPiece(claims, "received")).map((span) => placeholderEdit(span));
    const jwt = unsignedCopy(value, applyEdits(claims, edits), placeholder);
    if (!keepsLength) return jwt;
    return jwt.length > value.length ? sameLength(placeholder, value.length) : jwt.padEnd(value.length, "_");
  }

  #complete(piece: Piece, reading: Reading): void {
    const { side, syntax, content } = piece;
    let all = this.finder.complete(reading, piece);
    // In its own path a digest hides it, and still tells one webhook from another.
    if (syntax === "address")
      all = all.filter(({ rule, value }) => rule !== WEBHOOK_PATH || this.#origins.get(identityOf(value)));
    if (all.length === 0) return;
    const spans = merge(all);
    this.#spans.set(piece, spans);
    if (side === "sent") for (const span of all) this.#noteVariables(span);
    const keepsLength = side === "received" && typeof content !== "string" && isBinary(content);
    for (const { value, wildcard } of spans) {
      const identity = identityOf(value);
      if (!this.#origins.has(identity)) {
        const isHanded = side === "received" && !this.finder.holdersOf(value);
        // Where only a placeholder can be written, the client is handed no stand-in.
        if (isHanded && wildcard) continue;
        this.#origins.set(identity, isHanded ? {} : null);
        this.sentOwnJwt ||= side === "sent" && claimsOf(value) !== undefined && !this.finder.holdersOf(value);
      }
      const received = this.#origins.get(identity);
      if (received && keepsLength) received.keepsLength = true;
      if (received && side === "sent" && !wildcard) this.#sentBack.add(received);
    }
    if (side !== "received") return;
    for (const { value, rule } of all) {
      const received = this.#origins.get(identityOf(value));
      if (received) received.isIssued ||= ISSUED.test(rule);
    }
  }

  #noteVariables({ value }: Span): void {
    if (this.#notedValues.has(value)) return;
    this.#notedValues.add(value);
    for (const part of partsOf(value)) {
      for (const variable of this.finder.holdersOf(part) ?? []) this.sentVariables.add(variable);
    }
  }

  /**
   * A number makes replay insist on the stand-in. A lone key gets none, since the program may send its own copy and
   * there is no other to tell it from. Numbers go on from those that stored interactions already use.
   */
  #numberSentBack(): void {
    const keys = [...this.#sentBack].filter(({ isIssued }) => !isIssued);
    if (keys.length === 1) this.#sentBack.delete(keys[0] as Received);
    if (this.#sentBack.size === 0) return;
    let last = this.#pieces.reduce((most, { content }) => Math.max(most, lastNumberIn(content)), 0);
    for (const received of this.#sentBack) received.number = ++last;
  }
}

/** Whoever knows a webhook's path can post to it, so its last segment must not be stored or shown anywhere. */
export function learnWebhook(finder: Finder, { method, url }: HttpRequest): void {
  if (method !== "POST" || !url.includes("hook")) return;
  const { origin, path } = splitUrl(url);
  const last = path.slice(path.lastIndexOf("/") + 1);
  if (/\/(?:web)?hooks?[./]/.test(origin + path) && /[A-Z\d]/.test(last))
    finder.learnValue(percentDecode(last), WEBHOOK_PATH);
}

function lastNumberIn(content: Buffer | string): number {
  let last = 0;
  if (!content.includes("redacted-")) return last;
  for (const [, number] of content.toString("latin1").matchAll(/redacted-(\d{1,9})/g))
    last = Math.max(last, Number(number));
  return last;
}
