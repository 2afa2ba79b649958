import { digester, REDACTED } from "../interaction/placeholders.ts";
import type { Header, HttpRequest, Interaction } from "../interaction/types.ts";
import { Finder } from "./finder.ts";
import { isPlaceholder } from "./looks.ts";
import { bodyPiece, headerPiece, type Piece, piecesOf, type Traffic, textPiece, urlPieces } from "./pieces.ts";
import { applyEdits, byteString, type Edit, editText } from "./span.ts";
import { storedOutcome } from "./stored-outcome.ts";
import { storedRequest } from "./stored-request.ts";
import { learnWebhook, placeholderEdit, Survey } from "./survey.ts";
import type { Redacted, Redactor, RedactSettings } from "./types.ts";
import { countUrls } from "./urls.ts";
import { usedVariables } from "./used-variables.ts";

export const createRedactor = (settings: RedactSettings): Redactor => new LazyRedactor(settings);

/** A replay that passes never shows or writes anything, so what it is told waits here until something is. */
class LazyRedactor implements Redactor {
  readonly #settings: RedactSettings;
  readonly #environments: Readonly<Record<string, string | undefined>>[] = [];
  readonly #values = new Set<string>();
  #traffic: Traffic[] = [];
  #finder: Finder | undefined;

  constructor(settings: RedactSettings) {
    this.#settings = settings;
  }

  learnEnvironment(variables: Readonly<Record<string, string | undefined>>): void {
    this.#environments.push({ ...variables });
  }

  learn(traffic: Traffic): void {
    this.#traffic.push(traffic);
  }

  learnValue(value: string): void {
    this.#values.add(value);
  }

  mask(text: string): string {
    return editText(text, this.#editsOf(textPiece(text, "shown")));
  }

  maskRequest(request: HttpRequest): HttpRequest {
    this.learn({ request });
    const finder = this.#informedFinder();
    const { names } = finder;
    learnWebhook(finder, request);
    const { userinfo, address, query } = urlPieces(request.url, "shown");
    const url = [address, query].map((piece) => editText(piece.content, this.#editsOf(piece))).join("");
    const maskHeader = ([name, value]: Header): Header => {
      const isSecret = headerPiece([name, value], "shown", names).syntax !== "text";
      return [name, isSecret && value !== "" && !isPlaceholder(value) ? REDACTED : this.mask(value)];
    };
    return {
      ...request,
      url: userinfo ? url.replace("//", `//${REDACTED}@`) : url,
      headers: request.headers.map(maskHeader),
      body: applyEdits(request.body, this.#editsOf(bodyPiece(request, "shown"))),
    };
  }

  redact(interactions: readonly Interaction[], salt: string): Redacted {
    // The survey is about to read these anyway.
    const outcomes = new Map(
      this.#traffic.length > 0 ? interactions.map(({ request, outcome }) => [request, outcome]) : [],
    );
    this.#traffic = this.#traffic.filter(
      ({ request, outcome }) => !outcomes.has(request) || (outcome && outcome !== outcomes.get(request)),
    );
    const survey = new Survey(this.#informedFinder(), interactions);
    const digestOf = digester(salt);
    const storing = { survey, settings: this.#settings, digestOf, etags: new Map<string, string>() };
    const stored = interactions.map((interaction) => {
      const request = storedRequest(interaction.request, storing);
      const isNewlyHidden = request.pathDigests !== interaction.request.pathDigests;
      const outcome = storedOutcome(interaction.outcome, storing, isNewlyHidden ? interaction.request.url : undefined);
      return { ...interaction, request, outcome };
    });
    return {
      interactions: stored,
      secretVariables: usedVariables(
        survey,
        interactions.map(({ request }) => request),
        (text) => this.mask(text),
      ),
      redactedCount: survey.count,
      urlCount: stored.reduce((count, interaction) => count + countUrls(interaction), 0),
    };
  }

  #editsOf(piece: Piece): Edit[] {
    return this.#informedFinder()
      .find(piece)
      .map((span) => placeholderEdit(span));
  }

  #informedFinder(): Finder {
    this.#finder ??= new Finder(this.#settings);
    const finder = this.#finder;
    for (const variables of this.#environments.splice(0)) {
      for (const [name, value] of Object.entries(variables)) if (value) finder.learnVariable(name, value);
    }
    for (const value of this.#values) finder.learnValue(byteString(value));
    this.#values.clear();
    for (const traffic of this.#traffic.splice(0))
      for (const piece of piecesOf(traffic, finder.names)) finder.read(piece);
    return finder;
  }
}
