import { OfftapeError } from "../errors.ts";
import { HIDDEN_PATH } from "../interaction/placeholders.ts";
import type { Recording } from "../interaction/types.ts";
import { withProgress } from "../report/progress.ts";
import { counted, type Paint, painter, printable, printableLine } from "../report/terminal.ts";
import { openStore, requireRecording } from "../store/open.ts";
import { DEFAULT_SESSION, type SessionStore } from "../store/types.ts";
import { detailLines, type Look } from "./detail.ts";
import { entryOf, rowOf } from "./entry.ts";
import { type Filter, type FilterFlags, filtersOf, select } from "./filter.ts";
import { recordedLabel } from "./labels.ts";
import { printLines } from "./print.ts";
import { tableLines } from "./table.ts";
import type { Entry } from "./types.ts";

export interface ShowFlags extends FilterFlags {
  readonly sessionId?: string;
  readonly full?: boolean;
  readonly stable?: boolean;
  readonly json?: boolean;
  readonly html?: string;
}

export async function show(path: string, number: string | undefined, flags: ShowFlags): Promise<void> {
  const filters = filtersOf(flags);
  if (number !== undefined && (filters.length > 0 || flags.html !== undefined)) {
    throw new OfftapeError(
      "ERR_OFFTAPE_USAGE",
      "A number picks one interaction. Leave it out to filter or to use --html.",
    );
  }
  const look = { paint: painter(process.stdout), stable: flags.stable ?? false };
  const store = openStore({ path, readOnly: true });
  try {
    const ids = flags.sessionId === undefined ? store.sessionIds() : [flags.sessionId];
    if (number !== undefined) {
      const entry = numbered(store, ids.length === 1 ? (ids[0] as string) : DEFAULT_SESSION, number);
      return await printLines(flags.json ? [printable(JSON.stringify(entry, null, 2))] : detailLines(entry, look));
    }
    // With no session at all, the store has the words for what is wrong.
    const recordings = (ids.length > 0 ? ids : [DEFAULT_SESSION]).map((id) => requireRecording(store, id));
    if (flags.html !== undefined) {
      const { writePage } = await import("./html.ts");
      const count = writePage(flags.html, path, recordings, filters);
      return await printLines([`Wrote ${counted(count, "interaction")} to ${printableLine(flags.html)}`]);
    }
    if (flags.json) return await printLines(jsonLines(recordings, filters, flags.full ?? false));
    await printLines(sessionLines(recordings, filters, flags.full || look.stable, look));
  } finally {
    store.close();
  }
}

function numbered(store: SessionStore, sessionId: string, text: string): Entry {
  const recording = requireRecording(store, sessionId);
  const number = /^\d+$/.test(text) ? Number(text) : 0;
  if (number < 1 || number > recording.count) {
    const held = `It holds ${counted(recording.count, "interaction")}, counted from 1.`;
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `${store.path} has no interaction "${text}". ${held}`);
  }
  const interaction = recording.at(number - 1);
  return entryOf(rowOf(sessionId, number, interaction), interaction);
}

/** One array, an interaction a line, written as it is read. */
function* jsonLines(recordings: readonly Recording[], filters: readonly Filter[], full: boolean): Iterable<string> {
  let held: string | undefined;
  yield "[";
  for (const recording of recordings) {
    for (const { row, interaction } of select(recording, filters)) {
      if (held) yield `${held},`;
      // The escapes that `printable` writes are JSON's own.
      held = printable(JSON.stringify(full ? entryOf(row, interaction) : row));
    }
  }
  if (held) yield held;
  yield "]";
}

/** Never names the file: git hands a textconv a temporary copy, under another name each time. */
function* sessionLines(
  recordings: readonly Recording[],
  filters: readonly Filter[],
  full: boolean,
  look: Look,
): Iterable<string> {
  for (const [index, recording] of recordings.entries()) {
    const { info, count } = recording;
    if (index > 0) yield "";
    const title = `Session ${info.id}: ${counted(count, "interaction")}, ${recordedLabel(info)}`;
    yield look.paint("bold", printableLine(title));
    const variables = Object.keys(info.secretVariables).sort();
    if (variables.length > 0) yield printableLine(`Secret variables: ${variables.join(", ")}`);
    yield* full ? fullLines(recording, filters, look) : listLines(recording, filters, look.paint);
  }
}

function* fullLines(recording: Recording, filters: readonly Filter[], look: Look): Iterable<string> {
  for (const { row, interaction } of select(recording, filters)) {
    yield "";
    yield* detailLines(entryOf(row, interaction), look);
  }
}

function* listLines(recording: Recording, filters: readonly Filter[], paint: Paint): Iterable<string> {
  const total = filters.length > 0 ? undefined : recording.count;
  const rows = Array.from(withProgress("Reading", select(recording, filters), total), ({ row }) => row);
  if (rows.length > 0) yield* ["", ...tableLines(rows, paint)];
  if (filters.length > 0) yield `\nThe filters leave ${rows.length} of ${recording.count}.`;
  if (rows.some(({ url }) => url.includes(HIDDEN_PATH))) {
    yield paint("dim", "\nPaths are hidden. To read those of a host, record with --show-paths HOST.");
  }
}
