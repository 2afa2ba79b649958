import { existsSync, realpathSync, statSync } from "node:fs";
import { codeOf, OfftapeError } from "../errors.ts";
import { recordingOf } from "../interaction/recording.ts";
import type { Recording } from "../interaction/types.ts";
import type { RedactSettings } from "../redact/types.ts";
import { isStorePath, openStore, requireRecording } from "../store/open.ts";
import { badFile, type Recorder, recorderOf } from "../store/refusals.ts";
import { replaceFile, writePieces } from "../store/replace.ts";
import { DEFAULT_SESSION, type SessionStore } from "../store/types.ts";
import { readForeign } from "./document.ts";
import { harText } from "./export-har.ts";
import { IMPORTERS, type Imported, importSession } from "./import.ts";

export interface ConvertPlan {
  readonly input: string;
  readonly output: string;
  /** The one session to take from a store, or the name to give an import. */
  readonly sessionId?: string;
  readonly force: boolean;
  readonly settings: RedactSettings;
  /** Wraps each long loop, to show its progress. */
  readonly watch: <T>(label: string, items: Iterable<T>, total?: number) => Iterable<T>;
}

export interface Converted {
  readonly sessionCount: number;
  readonly interactionCount: number;
  /** Present when the input was another recorder's. */
  readonly imported?: Omit<Imported, "session"> & { readonly recorder: Recorder };
  /** What could not be carried over, and how often. */
  readonly losses: ReadonlyMap<string, number>;
}

type Lose = (what: string) => void;
type Read = Pick<Converted, "imported"> & { readonly recordings: readonly Recording[] };

const isHarPath = (path: string): boolean => /\.har$/i.test(path);

/** Writes the whole output or, on any error, nothing. */
export function convert(plan: ConvertPlan): Converted {
  checkPaths(plan);
  const losses = new Map<string, number>();
  const lose: Lose = (what) => void losses.set(what, (losses.get(what) ?? 0) + 1);
  const store = isStorePath(plan.input) ? openStore({ path: plan.input, readOnly: true }) : undefined;
  try {
    const { recordings, imported } = store ? readStoreOrImport(store, plan, lose) : readImport(plan, lose);
    const interactionCount = recordings.reduce((sum, { count }) => sum + count, 0);
    if (imported && interactionCount === 0) {
      const reasons = [...losses.keys()].map((what) => `\n  ${what}`).join("");
      throw badFile(plan.input, `it holds no request that can be replayed, so nothing was written.${reasons}`);
    }
    write(recordings, plan, lose);
    return { sessionCount: recordings.length, interactionCount, imported, losses };
  } finally {
    store?.close();
  }
}

function checkPaths({ input, output, force }: ConvertPlan): void {
  const misuse = (cause: string): OfftapeError => new OfftapeError("ERR_OFFTAPE_USAGE", `${output}: ${cause}`);
  if (!existsSync(input)) throw new OfftapeError("ERR_OFFTAPE_NO_FILE", `${input}: no such file. Check the path.`);
  if (statSync(input).isDirectory()) throw badFile(input, "it is a folder. Convert the files in it one at a time.");
  if (!isStorePath(output) && !isHarPath(output)) throw misuse("end the output's name in .json, .db, .sqlite or .har.");
  if (!existsSync(output)) return;
  if (realpathSync(input) === realpathSync(output)) throw misuse("it is also the input. Give the output another name.");
  if (!force) throw misuse("it already exists. Add --force to replace it.");
}

/** Other recorders' files end in `.json` too. */
function readStoreOrImport(store: SessionStore, plan: ConvertPlan, lose: Lose): Read {
  let ids: string[];
  try {
    ids = store.sessionIds();
  } catch (error) {
    if (codeOf(error) !== "ERR_OFFTAPE_BAD_FILE" || !/\.json$/i.test(plan.input)) throw error;
    return readImport(plan, lose, error);
  }
  // A HAR holds one session.
  const wanted = plan.sessionId ?? (isHarPath(plan.output) && ids.length !== 1 ? DEFAULT_SESSION : undefined);
  if (plan.sessionId === undefined && wanted !== undefined) {
    for (const id of ids) if (id !== wanted) lose(`the session "${id}"; choose it with --session-id`);
  }
  return { recordings: (wanted === undefined ? ids : [wanted]).map((id) => requireRecording(store, id)) };
}

function readImport(
  { input, sessionId = DEFAULT_SESSION, settings, watch }: ConvertPlan,
  lose: Lose,
  refusal?: unknown,
): Read {
  const document = readForeign(input);
  const recorder = recorderOf(document);
  if (!recorder) {
    const known = Object.keys(IMPORTERS).join(", ");
    throw (
      refusal ?? badFile(input, `it holds no recording that offtape knows. It reads its own, and those of ${known}.`)
    );
  }
  const source = { path: input, lose };
  const exchanges = watch(`Reading ${input}`, IMPORTERS[recorder](document, source));
  const { session, ...counts } = importSession(exchanges, source, settings);
  return { recordings: [recordingOf({ ...session, id: sessionId })], imported: { recorder, ...counts } };
}

function write(recordings: readonly Recording[], { output, watch }: ConvertPlan, lose: Lose): void {
  const watched = recordings.map((recording) => ({
    ...recording,
    interactions: () => watch(`Writing ${output}`, recording.interactions(), recording.count),
  }));
  if (isHarPath(output)) {
    replaceFile(output, (draft) => writePieces(draft, harText(watched[0] as Recording, lose)));
    return;
  }
  const store = openStore({ path: output });
  try {
    store.replaceAll(watched);
  } finally {
    store.close();
  }
}
