import { splitUrl } from "../interaction/url.ts";
import { cookiesIn, credentialsIn, partsOf, wholeHeader } from "./by-header.ts";
import { findByName } from "./by-name.ts";
import { findByShape } from "./by-shape.ts";
import { KnownValues, SEEN_ELSEWHERE } from "./by-value.ts";
import { type Cues, createCueFinder } from "./cues.ts";
import { type SecretVariable, secretVariable } from "./environment.ts";
import { claimsOf } from "./jwt.ts";
import { type Layer, peel, surface } from "./layers.ts";
import { isBlank, isSentence, isStandIn, mayBeKey } from "./looks.ts";
import { Names } from "./names.ts";
import { type Piece, type Syntax, textPiece } from "./pieces.ts";
import { SHAPES } from "./shapes.ts";
import { byteString, merge, NO_SPANS, type Span } from "./span.ts";
import type { RedactSettings } from "./types.ts";

/** What the rules by name and by shape found in a text. The search by value waits until everything is learned. */
export type Reading = readonly Layer[];

const HEADER_RULES: Partial<Record<Syntax, (text: string) => Span[]>> = {
  secret: wholeHeader,
  credentials: credentialsIn,
  cookie: (text) => cookiesIn(text, false),
  "set-cookie": (text) => cookiesIn(text, true),
};

/** A form cannot tell a plus from a space for certain, so neither tells two secrets apart. */
export const identityOf = (value: string): string => value.replaceAll("+", " ");

/** Applies every rule to a text, and remembers the secrets that it has met. */
export class Finder {
  readonly names: Names;
  readonly #listedVariables: readonly string[];
  readonly #findCues: (bytes: Buffer) => Cues;
  readonly #values = new KnownValues();
  readonly #variables = new Map<string, SecretVariable>();
  readonly #holders = new Map<string, Set<SecretVariable>>();
  readonly #secretAddresses: SecretVariable[] = [];
  readonly #checkedVariables = new Set<string>();

  constructor(settings: RedactSettings) {
    this.names = new Names(settings);
    this.#listedVariables = settings.redactEnv;
    this.#findCues = createCueFinder(
      this.names.endings(),
      SHAPES.flatMap(({ starts }) => starts),
    );
  }

  variables(): Iterable<SecretVariable> {
    return this.#variables.values();
  }

  /** The environment variables that hold this secret. */
  holdersOf(value: string): ReadonlySet<SecretVariable> | undefined {
    return this.#holders.get(identityOf(value));
  }

  learnVariable(name: string, value: string): void {
    const assignment = `${name}=${value}`;
    if (this.#checkedVariables.has(assignment)) return;
    this.#checkedVariables.add(assignment);
    const variable = secretVariable(name, value, this.names, this.#listedVariables.includes(name));
    if (!variable) return;
    this.#variables.set(name, variable);
    if (variable.address) this.#secretAddresses.push(variable);
    const inside = this.#scan(textPiece(variable.value, "shown")).flatMap(({ found }) =>
      found.map((span) => span.value),
    );
    for (const secret of [...variable.secrets.map(byteString), ...inside].flatMap(partsOf)) {
      this.#holders.set(identityOf(secret), new Set(this.holdersOf(secret)).add(variable));
      this.learnValue(secret, `the value of ${name}`);
    }
  }

  /** `value` is a byte string. */
  learnValue(value: string, rule = SEEN_ELSEWHERE): void {
    for (const part of partsOf(value)) {
      // A document is not sought whole, since cutting it out of another would break that one.
      if (isBlank(part) || isStandIn(part) || /^[[{]\s*["{]/.test(part) || !this.#values.add(part, rule)) continue;
      const claims = claimsOf(part);
      if (claims) this.read(textPiece(claims, "shown"));
      // A key is also passed around without its armour.
      const body = /^-----BEGIN [^-]+-----([^-]+)/.exec(part)?.[1];
      if (body) this.#values.add(body.replace(/\s/g, ""), rule);
    }
  }

  /** Finds what can be found in this piece alone, and learns it. */
  read(piece: Piece): Reading {
    const reading = this.#scan(piece);
    for (const { found } of reading) {
      for (const { value, doubtful } of found) {
        if (doubtful ? mayBeKey(value) : piece.side === "sent" || !isSentence(value)) this.learnValue(value);
      }
    }
    return reading;
  }

  /** Every secret in a piece that has been read, by all that is known now. They may overlap. */
  complete(reading: Reading, { side, isCut }: Piece): readonly Span[] {
    const spans = surface(reading, ({ bytes, found }) => {
      const echoes = this.#values.find(bytes, side === "received");
      const short = side === "sent" ? this.#values.findShort(bytes) : NO_SPANS;
      if (isCut) echoes.push(...this.#values.findCut(bytes));
      return echoes.length + short.length === 0 ? found : found.concat(echoes, short);
    });
    // An outer layer sees the same digits as mere text, and of two equal spans the first is kept.
    return spans.length < 2 ? spans : spans.toSorted((a, b) => Number(!a.quote) - Number(!b.quote));
  }

  /** The secrets in one piece, in order and without overlaps. */
  find(piece: Piece): Span[] {
    return merge(this.complete(this.read(piece), piece));
  }

  /** As `find`, but nothing is learned from the piece. */
  findAlone(piece: Piece): Span[] {
    return merge(this.complete(this.#scan(piece), piece));
  }

  #scan({ content, syntax }: Piece): Reading {
    return peel(typeof content === "string" ? Buffer.from(content) : content, (layer, text) => {
      const { nameEnds, shapeStarts } = this.#findCues(layer.bytes);
      if (syntax === "text" && nameEnds.length + shapeStarts.length === 0 && !text.includes("\\u")) return NO_SPANS;
      const isDecoded = layer.source !== undefined;
      const byShape = findByShape(text, shapeStarts);
      const headerRule = HEADER_RULES[syntax];
      if (headerRule) return isDecoded ? byShape : headerRule(text).concat(byShape);
      const byName = findByName(text, nameEnds, {
        names: this.names,
        isDecoded,
        isForm: syntax === "form" && !isDecoded,
      });
      return byName.concat(byShape, syntax === "address" && !isDecoded ? this.#secretPaths(text) : []);
    });
  }

  /** The whole path of a URL from a secret variable, however plain it looks: its stand-in will have another. */
  #secretPaths(requested: string): Span[] {
    return this.#secretAddresses.flatMap(({ name, address = "", secrets }) => {
      const { origin, path } = splitUrl(address);
      const isBelow = `${requested}/`.startsWith(address.endsWith("/") ? address : `${address}/`);
      if (path === "/" || !isBelow) return [];
      const value = byteString(secrets[0] as string);
      return { start: origin.length + 1, end: address.replace(/\/$/, "").length, rule: `the value of ${name}`, value };
    });
  }
}
