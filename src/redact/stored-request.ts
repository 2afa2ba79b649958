import { credentialName } from "../interaction/headers.ts";
import { ANY_SEGMENT, HIDDEN_PATH, REDACTED } from "../interaction/placeholders.ts";
import type { Header, StoredRequest } from "../interaction/types.ts";
import { hostMatches, segmentsOf, splitUrl } from "../interaction/url.ts";
import { isVolatileRequestHeader } from "../interaction/volatile.ts";
import { isBinary, withLengths } from "./binary.ts";
import { isChecksumHeader } from "./checksums.ts";
import { PathEchoes } from "./hidden-path.ts";
import { filledCredentials, isPlaceholder } from "./looks.ts";
import { bodyPiece, headerPiece, type Piece, urlPieces } from "./pieces.ts";
import { applyEdits, type Edit, editText, merge } from "./span.ts";
import type { Survey } from "./survey.ts";
import type { RedactSettings } from "./types.ts";

export interface Storing {
  readonly survey: Survey;
  readonly settings: RedactSettings;
  readonly digestOf: (segment: string) => string;
  /** Each ETag that was a digest of a body with a secret in it, and the one that was made in its place. */
  readonly etags: Map<string, string>;
}

export function storedRequest(request: StoredRequest, storing: Storing): StoredRequest {
  const { survey } = storing;
  const body = applyEdits(request.body, sentEdits(bodyPiece(request, "sent"), survey));
  const target = storedTarget(request, storing);
  const { headers, credentials } = storedHeaders(request, storing, target.pathDigests !== undefined);
  return {
    ...request,
    ...target,
    headers:
      body === request.body
        ? headers
        : headers.map(([name, value]) => [name, isChecksumHeader(name) ? REDACTED : value]),
    body,
    ...(Object.keys(credentials).length > 0 && { credentials }),
  };
}

/** For a request's body or a client's message. */
export function sentEdits(piece: Piece, survey: Survey): Edit[] {
  const edits = survey.editsOf(piece);
  return edits.length > 0 && typeof piece.content !== "string" && isBinary(piece.content)
    ? withLengths(piece.content, edits)
    : edits;
}

function storedTarget(
  request: StoredRequest,
  { survey, settings, digestOf }: Storing,
): Pick<StoredRequest, "url" | "pathDigests"> {
  const { userinfo, address, query } = urlPieces(request.url);
  if (userinfo) survey.count++;
  const search = editText(query.content, survey.editsOf(query));
  const isShown = isPathShown(address.content, settings);
  // A secret with a slash in it still takes up that many segments.
  const edits = survey.editsOf(address).map((edit) => {
    const written = Buffer.from(address.content).toString("latin1", edit.start, edit.end);
    return edit.text === REDACTED ? { ...edit, text: written.replace(/[^/]+/g, REDACTED) } : edit;
  });
  const redacted = editText(address.content, edits);
  const { origin, path } = splitUrl(redacted);
  if (isShown || path === HIDDEN_PATH) return { url: redacted + search };
  const pathDigests = segmentsOf(path).map((segment) => (segment.includes(REDACTED) ? ANY_SEGMENT : digestOf(segment)));
  return { url: origin + HIDDEN_PATH + search, pathDigests };
}

function isPathShown(url: string, { showPaths }: RedactSettings): boolean {
  if (showPaths.length === 0) return false;
  const host = splitUrl(url)
    .origin.replace(/^.*\/\/\[?|\]?(?::\d+)?$/g, "")
    .toLowerCase();
  return showPaths.some((pattern) => hostMatches(pattern, host));
}

function storedHeaders(
  request: StoredRequest,
  { survey, settings, etags }: Storing,
  isPathHidden: boolean,
): { headers: Header[]; credentials: Record<string, string> } {
  const headers: Header[] = [];
  const credentials: Record<string, string> = { ...request.credentials };
  for (const name of filledCredentials(credentials)) {
    credentials[name] = REDACTED;
    survey.count++;
  }
  let echoes: PathEchoes | undefined;
  for (const [name, value] of request.headers) {
    const lower = name.toLowerCase();
    const isMatched = settings.matchHeader.includes(lower);
    if (!isMatched && isVolatileRequestHeader(lower)) continue;
    const piece = headerPiece([name, value], "sent", survey.finder.names);
    if (piece.syntax !== "text") {
      if (value === "" || lower === "proxy-authorization") continue;
      if (!isPlaceholder(value)) survey.count++;
      const key = credentialName(lower);
      const earlier = (credentials[key] ?? REDACTED).split(" ").filter((standIn) => standIn !== REDACTED);
      const handed = new Set([...earlier, ...survey.spansOf(piece).flatMap((span) => survey.standInOf(span) ?? [])]);
      credentials[key] = [...handed].join(" ") || REDACTED;
      if (isMatched) headers.push([name, REDACTED]);
    } else if (lower.startsWith("if-") && etags.has(value)) headers.push([name, etags.get(value) as string]);
    else if (lower === "referer" && !isMatched && !isPathShown(value, settings))
      headers.push([name, hiddenReferrer(piece, value, survey)]);
    else {
      echoes ??= new PathEchoes(request.url);
      const cuts = isPathHidden && !MEDIA_TYPES.test(lower) ? echoes.remove(value) : [];
      headers.push([name, editText(value, merge([...survey.editsOf(piece), ...cuts]))]);
    }
  }
  return { headers, credentials };
}

/** A request for `/json` is not echoed by `application/json`. */
export const MEDIA_TYPES = /^(?:content-type|accept)$/i;

/** It names the path of an earlier request, which is hidden where that request is stored. */
function hiddenReferrer(piece: Piece, value: string, survey: Survey): string {
  const { origin } = splitUrl(editText(value, survey.editsOf(piece)));
  return origin + HIDDEN_PATH;
}
