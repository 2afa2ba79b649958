import { type Paint, printableLine, type Style } from "../report/terminal.ts";
import { isFailure, sizeLabel, statusLabel, timeLabel } from "./labels.ts";
import type { Row } from "./types.ts";

interface Column {
  readonly title: string;
  readonly text: (row: Row) => string;
  readonly pad: "padStart" | "padEnd";
  readonly style?: (row: Row) => Style;
}

/** A longer cell pushes the rest of its own line along, and not every line. */
const WIDEST_COLUMN = 40;

const COLUMNS: readonly Column[] = [
  { title: "#", text: (row) => String(row.number), pad: "padStart", style: () => "dim" },
  { title: "CASE", text: (row) => printableLine(row.case ?? ""), pad: "padEnd", style: () => "cyan" },
  { title: "STATUS", text: (row) => printableLine(statusLabel(row)), pad: "padEnd", style: statusStyle },
  { title: "SIZE", text: (row) => sizeLabel(row.size), pad: "padStart" },
  { title: "TIME", text: (row) => timeLabel(row.durationMs), pad: "padStart" },
  { title: "METHOD", text: (row) => printableLine(row.method), pad: "padEnd" },
];

export function statusStyle(row: Row): Style {
  return isFailure(row) ? "red" : "green";
}

/** The URL comes last, so that it is never cut. A column with nothing in it is left out. */
export function* tableLines(rows: readonly Row[], paint: Paint): Iterable<string> {
  const columns = COLUMNS.map((column) => ({ ...column, cells: rows.map(column.text) }))
    .filter(({ cells }) => cells.some(Boolean))
    .map((column) => {
      const widest = column.cells.reduce((most, cell) => Math.max(most, cell.length), column.title.length);
      return { ...column, width: Math.min(widest, WIDEST_COLUMN) };
    });
  yield paint("dim", [...columns.map(({ title, pad, width }) => title[pad](width)), "URL"].join("  "));
  for (const [index, row] of rows.entries()) {
    let line = "";
    for (const { cells, pad, width, style } of columns) {
      const cell = (cells[index] as string)[pad](width);
      line += `${style ? paint(style(row), cell) : cell}  `;
    }
    yield line + printableLine(row.url);
  }
}
