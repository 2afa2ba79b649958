import { OfftapeError } from "../errors.ts";
import type { Interaction, Recording } from "../interaction/types.ts";
import { hostMatches } from "../interaction/url.ts";
import { entryOf, rowOf } from "./entry.ts";
import { isFailure } from "./labels.ts";
import { literalPattern, mentions } from "./search.ts";
import type { Row } from "./types.ts";

export interface Listed {
  readonly row: Row;
  readonly interaction: Interaction;
}

export type Filter = (listed: Listed) => boolean;

/** Each flag of `show` that filters, and the test that its value stands for. */
const FILTERS = {
  case: (id) => ofRow((row) => row.case === id),
  method: (method) => ofRow((row) => row.method.toUpperCase() === method.toUpperCase()),
  status: byStatus,
  host: (host) => ofRow((row) => hostsOf(row.url).some((name) => hostMatches(host.toLowerCase(), name))),
  url: (text) => ofRow((row) => row.url.toLowerCase().includes(text.toLowerCase())),
  grep: byText,
} satisfies Record<string, (value: string) => Filter>;

export type FilterFlags = { readonly [name in keyof typeof FILTERS]?: readonly string[] };

/** One for each flag given. A flag that was repeated lets any of its values through. */
export function filtersOf(flags: FilterFlags): Filter[] {
  return Object.entries(FILTERS).flatMap(([name, create]) => {
    const choices = flags[name as keyof FilterFlags]?.map(create);
    return choices ? [(listed: Listed) => choices.some((passes) => passes(listed))] : [];
  });
}

export function* select(recording: Recording, filters: readonly Filter[]): Iterable<Listed> {
  let number = 0;
  for (const interaction of recording.interactions()) {
    const listed = { row: rowOf(recording.info.id, ++number, interaction), interaction };
    if (filters.every((passes) => passes(listed))) yield listed;
  }
}

function ofRow(test: (row: Row) => boolean): Filter {
  return ({ row }) => test(row);
}

function byStatus(status: string): Filter {
  if (status === "failed") return ofRow(isFailure);
  if (!/^\d[\dx]{2}$/i.test(status)) {
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `--status ${status}: write a code (404), a class (4xx) or "failed".`);
  }
  const pattern = new RegExp(status.replace(/x/gi, "\\d"));
  return ofRow((row) => pattern.test(String(row.status)));
}

function byText(text: string): Filter {
  const pattern = literalPattern([text]);
  return ({ row, interaction }) => mentions(entryOf(row, interaction), pattern);
}

/** With and without the port. */
function hostsOf(url: string): string[] {
  const host = /\/\/(?:[^/?]*@)?([^/?]*)/.exec(url)?.[1] ?? "";
  return [host, host.replace(/:(\d+|\*)$/, "")];
}
