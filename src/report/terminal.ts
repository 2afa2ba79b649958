import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
export type Paint = (style: Style, text: string) => string;

export const plain: Paint = (_, text) => text;

/** Colours only for a terminal that wants them: `NO_COLOR`, `FORCE_COLOR` and pipes are honoured. */
export function painter(stream: NodeJS.WriteStream): Paint {
  const { FORCE_COLOR } = process.env;
  const wanted = FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY && stream.hasColors();
  return wanted ? (style, text) => styleText(style, text, { validateStream: false } as never) : plain;
}

/** Spells out control and direction characters, so that recorded text cannot drive a terminal. Keeps tabs and lines. */
export function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\n]|\p{Bidi_Control}/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** As `printable`, for text that has to stay on one line. */
export function printableLine(text: string): string {
  return printable(text).replaceAll("\n", "\\n");
}

/** "1 miss", "2 misses". */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}
