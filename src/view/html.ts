import { createHash } from "node:crypto";
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { messageOf, OfftapeError } from "../errors.ts";
import type { Recording } from "../interaction/types.ts";
import { withProgress } from "../report/progress.ts";
import { isStorePath } from "../store/open.ts";
import { entryOf } from "./entry.ts";
import { type Filter, select } from "./filter.ts";
import { isPageOrEmpty } from "./recognise.ts";
import type { Entry, PageData } from "./types.ts";

/** The build puts the files of ./page here. */
const MARKUP = process.env.OFFTAPE_BUILD_PAGE_MARKUP as string;
const STYLES = process.env.OFFTAPE_BUILD_PAGE_STYLES as string;
const SCRIPT = process.env.OFFTAPE_BUILD_PAGE_SCRIPT as string;

const MOST_BODY_BYTES = 2e6;
/** A browser has to parse the data as one string. */
const MOST_PAGE_LENGTH = 250e6;

/** Returns how many interactions the page holds. */
export function writePage(
  out: string,
  source: string,
  recordings: readonly Recording[],
  filters: readonly Filter[],
): number {
  refuseToLose(out);
  let length = 0;
  const sessions = recordings.map((recording) => {
    const entries: Entry[] = [];
    for (const { row, interaction } of withProgress(`Writing ${out}`, select(recording, filters))) {
      const entry = entryOf(row, interaction, MOST_BODY_BYTES);
      length += inert(entry).length;
      if (length > MOST_PAGE_LENGTH) {
        const fix = "Choose part of it with --case, --host or another filter.";
        throw new OfftapeError("ERR_OFFTAPE_LIMIT", `${source}: its page would be over 250 MB. ${fix}`);
      }
      entries.push(entry);
    }
    const { id, status, recordedAt } = recording.info;
    return { id, status, recordedAt, count: recording.count, entries };
  });
  const page = pageOf({ name: basename(source), sessions });
  try {
    mkdirSync(dirname(out), { recursive: true });
    writeFileSync(out, page);
  } catch (error) {
    throw new OfftapeError("ERR_OFFTAPE_WRITE", `${out}: cannot write the page: ${messageOf(error)}`, { cause: error });
  }
  return sessions.reduce((sum, { entries }) => sum + entries.length, 0);
}

/** Looks at what the file holds as well as its name, since a link called page.html may lead to a recording. */
function refuseToLose(out: string): void {
  const isNamedAsStore = isStorePath(out);
  if (isNamedAsStore || (existsSync(out) && statSync(out).isFile() && !isPageOrEmpty(out))) {
    const cause = isNamedAsStore ? "that is the name of a recording" : "that file is not a page and would be lost";
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `--html ${out}: ${cause}. Name a new .html file.`);
  }
}

function pageOf(data: PageData): string {
  const hash = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${hash(SCRIPT)}`,
    `style-src ${hash(STYLES)}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  const parts: Readonly<Record<string, string>> = {
    policy: `<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">`,
    styles: `<style>${STYLES}</style>`,
    data: `<script id="data" type="application/json">${inert(data)}</script>`,
    script: `<script>${SCRIPT}</script>`,
  };
  return MARKUP.replace(/<!-- (\w+) -->/g, (_, name: string) => parts[name] as string);
}

/** JSON without a `<`, so that nothing in it can end its element. */
function inert(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}
