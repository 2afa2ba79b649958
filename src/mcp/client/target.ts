import { OfftapeError } from "../../errors.ts";
import type { Header } from "../../interaction/types.ts";

const DEFAULT_START_TIMEOUT_MS = 30_000;

/** The server to talk to. With only a command it is stdio. With a URL it is Streamable HTTP. */
export interface Target {
  /** Empty when the server is running already. */
  readonly command: readonly string[];
  readonly url?: URL;
  readonly headers: readonly Header[];
  /** The only protocol revision to speak. */
  readonly protocol?: string;
  /** How long the server may take to start and answer the handshake. */
  readonly startTimeoutMs: number;
}

export interface TargetFlags {
  readonly url?: string;
  readonly header?: readonly string[];
  readonly protocol?: string;
  readonly startTimeout?: string;
}

function refuse(message: string): never {
  throw new OfftapeError("ERR_OFFTAPE_USAGE", message);
}

/** The messages repeat no header and no URL, since either may hold a secret. */
export function targetOf(flags: TargetFlags, command: readonly string[]): Target {
  const { url, header = [], protocol, startTimeout = String(DEFAULT_START_TIMEOUT_MS) } = flags;
  if (url === undefined && !command[0])
    refuse("name the server: -- COMMAND to start it, or --url URL if it is running.");
  if (url === undefined && header.length > 0) refuse("--header needs --url: a stdio server gets no headers.");
  if (!/^[1-9]\d{0,8}$/.test(startTimeout)) refuse("--start-timeout takes a number of milliseconds, as in 60000.");
  return {
    command,
    url: url === undefined ? undefined : parseUrl(url),
    headers: header.map(parseHeader),
    protocol,
    startTimeoutMs: Number(startTimeout),
  };
}

function parseUrl(text: string): URL {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    refuse("--url takes an address like http://localhost:3000/mcp.");
  const url = new URL(text);
  if (url.username || url.password) refuse('--url cannot hold a password. Send it with --header "Authorization: ...".');
  return url;
}

function parseHeader(line: string): Header {
  const [, name, value = ""] = /^([\w!#$%&'*+.^`|~-]+):([\t -~\xa0-\xff]*)$/.exec(line) ?? [];
  return name ? [name, value.trim()] : refuse('--header takes "Name: value", on one line and in Latin-1 characters.');
}
