// Every text of an interaction in which a secret may be, and what kind of text each is.
import { unescape as percentDecode } from "node:querystring";
import { mediaType } from "../interaction/headers.ts";
import { REDACTED } from "../interaction/placeholders.ts";
import type { Header, HttpRequest, Interaction, Outcome } from "../interaction/types.ts";
import { splitUrl } from "../interaction/url.ts";
import { looksRandom } from "./looks.ts";
import type { Names } from "./names.ts";

/** Which way a text went, or `shown` for one that is only printed. */
export type Side = "sent" | "received" | "shown";

export type Syntax = "text" | "address" | "form" | "secret" | "credentials" | "cookie" | "set-cookie";

export interface Piece {
  readonly content: Buffer | string;
  readonly syntax: Syntax;
  readonly side: Side;
  /** For a report. */
  readonly place: string;
  /** It broke off, perhaps in the middle of a secret. */
  readonly isCut?: boolean;
}

/** A map in which pieces with the same content, syntax and side are one key. */
export class PieceMap<T> {
  readonly #maps: Record<Side, Partial<Record<Syntax, Map<Buffer | string, T>>>> = {
    sent: {},
    received: {},
    shown: {},
  };

  get({ side, syntax, content }: Piece): T | undefined {
    return this.#maps[side][syntax]?.get(content);
  }

  set({ side, syntax, content }: Piece, value: T): void {
    this.#maps[side][syntax] ??= new Map();
    this.#maps[side][syntax].set(content, value);
  }
}

export type Traffic = Pick<Interaction, "request"> & Partial<Interaction>;

export interface UrlPieces {
  /** Without the `@`. Empty if there is none. */
  readonly userinfo: string;
  /** The origin and the path. */
  readonly address: Piece & { readonly content: string };
  /** With the `?`. Empty if there is none. */
  readonly query: Piece & { readonly content: string };
}

export function urlPieces(url: string, side: Side = "sent"): UrlPieces {
  const { origin } = splitUrl(url);
  const [hostStart, userEnd] = [origin.indexOf("//") + 2, origin.lastIndexOf("@")];
  const bare = userEnd < 0 ? url : url.slice(0, hostStart) + url.slice(userEnd + 1);
  const mark = bare.includes("?") ? bare.indexOf("?") : bare.length;
  return {
    userinfo: userEnd < 0 ? "" : url.slice(hostStart, userEnd),
    address: { content: bare.slice(0, mark), syntax: "address", side, place: "request path" },
    query: { content: bare.slice(mark), syntax: "form", side, place: "request query" },
  };
}

/** As `X-Api-Secret-V2` does. */
const namesSecret = (header: string): boolean =>
  /(?:secret|token|password|api-?key)-(?:v?\d+|value|primary|secondary)$/.test(header);

export function headerPiece([name, content]: Header, side: Side, names: Names, where = "header"): Piece {
  const lower = name.toLowerCase();
  let syntax: Syntax = "text";
  if (lower === "cookie" || lower === "set-cookie") syntax = lower;
  else if (names.isSecretHeader(lower)) syntax = side === "sent" && /auth/.test(lower) ? "credentials" : "secret";
  else if (side !== "received" && namesSecret(lower) && looksRandom(content)) syntax = "secret";
  return { content, syntax, side, place: `${side === "received" ? "response" : "request"} ${where} ${lower}` };
}

export function bodyPiece({ headers, body }: Pick<HttpRequest, "headers" | "body">, side: Side): Piece {
  // curl gives JSON and XML this type unless told otherwise.
  const isForm =
    body.length > 0 &&
    mediaType(headers) === "application/x-www-form-urlencoded" &&
    !"{[<".includes(body.toString("latin1", 0, 1));
  return {
    content: body,
    syntax: isForm ? "form" : "text",
    side,
    place: side === "received" ? "response body" : "request body",
  };
}

export const textPiece = (content: Buffer | string, side: Side, place = "text"): Piece => ({
  content,
  syntax: "text",
  side,
  place,
});

/** In the order in which they crossed the wire. */
export function piecesOf({ request, outcome }: Traffic, names: Names): Piece[] {
  const { userinfo, address, query } = urlPieces(request.url);
  const pieces = [
    address,
    query,
    ...request.headers.map((header) => headerPiece(header, "sent", names)),
    bodyPiece(request, "sent"),
  ];
  if (userinfo) pieces.push({ ...headerPiece(basicHeader(userinfo), "sent", names), place: "request URL" });
  return outcome ? pieces.concat(outcomePieces(outcome, names)) : pieces;
}

/** What a client makes of the user and password in a URL. */
function basicHeader(userinfo: string): Header {
  if (userinfo.endsWith(REDACTED)) return ["authorization", REDACTED];
  const pair = percentDecode(userinfo.includes(":") ? userinfo : `${userinfo}:`);
  return ["authorization", `Basic ${Buffer.from(pair).toString("base64")}`];
}

export function outcomePieces(outcome: Outcome, names: Names): Piece[] {
  const messages = (outcome.frames ?? []).map(({ from, data }, at) =>
    textPiece(data, from === "client" ? "sent" : "received", `message ${at + 1}`),
  );
  if (outcome.kind === "unanswered") return messages;
  if (outcome.kind === "error") return [...messages, textPiece(outcome.message, "received", "error message")];
  const { interim = [], statusText = "", headers, trailers = [], end } = outcome;
  return [
    ...interim.flatMap((early) =>
      early.headers.map((header) => headerPiece(header, "received", names, "interim header")),
    ),
    textPiece(statusText, "received", "status text"),
    ...headers.map((header) => headerPiece(header, "received", names)),
    { ...bodyPiece(outcome, "received"), isCut: end !== undefined },
    ...messages,
    ...trailers.map((header) => headerPiece(header, "received", names, "trailer")),
    textPiece(typeof end === "object" ? end.message : "", "received", "error message"),
  ];
}
