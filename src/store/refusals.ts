import { OfftapeError } from "../errors.ts";

export const RESTORE = "Restore it from version control, or delete it and record again.";

export type Recorder = "nock" | "Ruby VCR" | "vcrpy" | "go-vcr" | "Polly.js" | "HAR";

/** Only the parts of a parsed file that tell recorders apart. */
interface Outline {
  readonly 0?: { readonly scope?: unknown };
  readonly http_interactions?: unknown;
  readonly interactions?: { readonly request?: { uri?: unknown }; readonly response?: Record<string, unknown> }[];
  readonly log?: { readonly entries?: unknown; readonly creator?: { name?: unknown } };
}

/** The first that fits wins. Extensions say nothing: most of these tools write both YAML and JSON. */
const SIGNS: Readonly<Record<Recorder, (file: Outline) => unknown>> = {
  nock: (file) => file[0]?.scope,
  "Ruby VCR": (file) => file.http_interactions,
  // These two begin as a cassette does, so one mistyped key must not be enough.
  vcrpy: ({ interactions }) => {
    const { request, response } = interactions?.[0] ?? {};
    return request?.uri && (response?.status_code || typeof response?.status === "object");
  },
  "go-vcr": ({ interactions }) =>
    interactions?.[0]?.response?.code && typeof interactions[0].response.status === "string",
  "Polly.js": (file) => file.log?.creator?.name === "Polly.JS",
  HAR: (file) => file.log?.entries,
};

/** Which other recorder wrote this parsed file, if any. */
export function recorderOf(document: unknown): Recorder | undefined {
  return (Object.keys(SIGNS) as Recorder[]).find((name) => SIGNS[name]((document ?? {}) as Outline));
}

export function badFile(path: string, cause: string): OfftapeError {
  return new OfftapeError("ERR_OFFTAPE_BAD_FILE", `${path}: ${cause}`);
}

export function newerFile(path: string, found: number, known: number): OfftapeError {
  return badFile(path, `a newer offtape wrote it (format ${found}; this one reads ${known}). Upgrade offtape.`);
}

export function foreignFile(path: string, cause: string): OfftapeError {
  return badFile(path, `${cause}. offtape leaves other programs' files alone: give another path.`);
}
