import { arePathsComparable, diffRecordings, type InteractionChange } from "../drift/diff.ts";
import { resolveSettings } from "../options/resolve.ts";
import { type Paint, painter, printable } from "../report/terminal.ts";
import { openStore, requireRecording } from "../store/open.ts";
import { printLines } from "../view/print.ts";
import { optionsOf } from "./flags.ts";

export interface DiffFlags {
  readonly sessionId: string;
  readonly structure?: boolean;
  readonly json?: boolean;
}

const MARKS = { added: ["+", "green"], removed: ["-", "red"], changed: ["~", "yellow"] } as const;
const MOST_FIELDS = 20;

/** Gives the exit status. */
export async function diffFiles(oldPath: string, newPath: string, flags: DiffFlags): Promise<number> {
  const settings = resolveSettings(optionsOf(flags));
  const [oldStore, newStore] = [
    openStore({ path: oldPath, readOnly: true }),
    openStore({ path: newPath, readOnly: true }),
  ];
  try {
    const [old, now] = [requireRecording(oldStore, flags.sessionId), requireRecording(newStore, flags.sessionId)];
    const changes = diffRecordings(old, now, { settings, structureOnly: flags.structure ?? false });
    if (!arePathsComparable(old, now)) {
      process.stderr.write(
        "notice: Both files hide their paths, with different salts, so paths were not compared. To compare them, record over a copy of the old file, or with --show-paths.\n",
      );
    }
    await printLines([
      flags.json ? printable(JSON.stringify(changes, null, 2)) : formatChanges(changes, painter(process.stdout)),
    ]);
    return changes.length > 0 ? 1 : 0;
  } finally {
    oldStore.close();
    newStore.close();
  }
}

function formatChanges(changes: readonly InteractionChange[], paint: Paint): string {
  const lines = changes.flatMap(({ kind, before, after, method, url, fields }) => {
    const [mark, style] = MARKS[kind];
    const numbers = [...new Set([before, after])].flatMap((number) => (number ? `#${number}` : [])).join(" → ");
    return [
      paint(style, printable(`${mark} ${numbers} ${method} ${url}`)),
      ...fields.slice(0, MOST_FIELDS).map(({ field, message }) => printable(`    ${field}: ${message}`)),
      ...(fields.length > MOST_FIELDS
        ? [`    and ${fields.length - MOST_FIELDS} more fields (--json lists them all)`]
        : []),
    ];
  });
  const totals = Object.keys(MARKS).map((name) => `${changes.filter(({ kind }) => kind === name).length} ${name}`);
  return [...lines, changes.length > 0 ? totals.join(", ") : "no differences"].join("\n");
}
