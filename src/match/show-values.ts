import { ARRAY, DIGEST, OBJECT, PRESENT, TOKEN, textOf } from "./fields.ts";

const WIDTH = 80;
const LEAD = 30;
const WORDS: Readonly<Record<string, string>> = {
  [OBJECT]: "an object",
  [ARRAY]: "an array",
  [DIGEST]: "a hidden segment",
  [PRESENT]: "present",
};

/** Two values of one field in words, long ones cut down to where they part. */
export function showValues(recorded?: string, live?: string): { recorded?: string; live?: string } {
  const [before, after] = [recorded && textOf(recorded), live && textOf(live)];
  let parting = 0;
  while (before && after && parting < before.length && before[parting] === after[parting]) parting++;
  return { recorded: recorded && show(recorded, before, parting), live: live && show(live, after, parting) };
}

function show(value: string, text: string | undefined, parting: number): string {
  if (text === undefined) return `${value.length - 1} bytes`;
  const start = text.length > WIDTH ? Math.max(0, parting - LEAD) : 0;
  const excerpt = `${start > 0 ? "…" : ""}${text.slice(start, start + WIDTH)}${text.length > start + WIDTH ? "…" : ""}`;
  return WORDS[value[0] as string] ?? (value[0] === TOKEN ? excerpt : JSON.stringify(excerpt));
}
