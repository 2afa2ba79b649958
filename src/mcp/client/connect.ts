import {
  type CallToolResult,
  Client,
  type Prompt,
  ProtocolError,
  type Resource,
  type ResourceTemplateType,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  SUPPORTED_PROTOCOL_VERSIONS,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { messageOf, OfftapeError } from "../../errors.ts";
import { version } from "../../version.ts";
import { isObject, type JsonObject, parseBody, valueAt } from "../json-value.ts";
import { settlesWithin } from "./process-tree.ts";
import type { Target } from "./target.ts";

/** The first revision without an `initialize` handshake. */
const STATELESS = "2026-07-28";
/** A server that has just refused `initialize` is awake. If it is silent now, it had another reason to refuse. */
const PROBE_MS = 3000;
const GOODBYE_MS = 1000;

interface Lists {
  readonly tools: Tool;
  readonly resources: Resource;
  readonly resourceTemplates: ResourceTemplateType;
  readonly prompts: Prompt;
}

export type ListName = keyof Lists;

const LIST_METHODS = {
  tools: "tools/list",
  resources: "resources/list",
  resourceTemplates: "resources/templates/list",
  prompts: "prompts/list",
} as const;

/** The official client after its handshake. Nothing is cached, and no result is judged. */
export class Connection {
  readonly client: Client;
  /** The tools that the server last listed, by name. */
  tools: ReadonlyMap<string, Tool> = new Map();
  #toolsChanged = false;

  constructor(client: Client) {
    this.client = client;
    client.setNotificationHandler("notifications/tools/list_changed", () => {
      this.#toolsChanged = true;
    });
  }

  /** Lists the tools again if they have changed, or if `wanted` is not among them and so may be new. */
  async refreshTools(timeoutMs: number, wanted?: string): Promise<void> {
    if (wanted !== undefined && this.tools.has(wanted) && !this.#toolsChanged) return;
    this.#toolsChanged = false;
    if (this.client.getServerCapabilities()?.tools) await this.list("tools", timeoutMs);
  }

  /** The items of all pages. `timeoutMs` is for all of them together. */
  async list<Name extends ListName>(name: Name, timeoutMs: number): Promise<Lists[Name][]> {
    const deadline = performance.now() + timeoutMs;
    const pages: Lists[Name][][] = [];
    const cursors = new Set<string>();
    let cursor: string | undefined;
    do {
      const timeout = deadline - performance.now();
      if (timeout <= 0) throw new SdkError(SdkErrorCode.RequestTimeout, "Request timed out");
      const page = await this.client.request({ method: LIST_METHODS[name], params: { cursor } }, { timeout });
      pages.push(valueAt(page, [name]) as Lists[Name][]);
      cursor = page.nextCursor;
      if (cursor && cursors.has(cursor)) throw new Error(`The list never ends: page ${pages.length} repeats a cursor.`);
      if (cursor) cursors.add(cursor);
    } while (cursor);
    const items = pages.flat();
    if (name === "tools") this.tools = new Map((items as Tool[]).map((tool) => [tool.name, tool]));
    return items;
  }

  callTool(name: string, input: JsonObject, timeout: number): Promise<CallToolResult> {
    // The client reports a broken `outputSchema` as the error that a server gives for bad input, so it gets none.
    const toolDefinition = { name, inputSchema: this.tools.get(name)?.inputSchema ?? { type: "object" } } as const;
    return this.client.callTool({ name, arguments: input }, { timeout, toolDefinition });
  }

  async close(): Promise<void> {
    const { transport } = this.client;
    if (transport instanceof StreamableHTTPClientTransport)
      await settlesWithin(transport.terminateSession(), GOODBYE_MS);
    await this.client.close();
  }
}

/**
 * Opens with `initialize`, and tries the stateless revision only if that is refused. The client's own order is the
 * reverse, but older servers ignore its probe or exit on it, while a newer one has to answer `initialize`.
 */
export async function connect(target: Target, stdio: Transport | undefined, signal: AbortSignal): Promise<Connection> {
  const { url, headers, protocol, startTimeoutMs } = target;
  const revisions = [STATELESS, ...SUPPORTED_PROTOCOL_VERSIONS];
  if (protocol !== undefined && !revisions.includes(protocol)) {
    throw new OfftapeError("ERR_OFFTAPE_USAGE", `--protocol takes one of: ${revisions.join(", ")}.`);
  }

  const attempt = async (revision: string | undefined, timeout: number): Promise<Connection> => {
    const client = new Client(
      { name: "offtape", version },
      revision === STATELESS
        ? { versionNegotiation: { mode: { pin: revision } } }
        : { supportedProtocolVersions: revision === undefined ? undefined : [revision] },
    );
    const requestInit = { headers: headers as [string, string][] };
    const transport = stdio ?? new StreamableHTTPClientTransport(url as URL, { requestInit });
    const abandon = (): void => void transport.close();
    signal.throwIfAborted();
    signal.addEventListener("abort", abandon);
    // The client sets no limit on sending the notification that ends the handshake.
    const connected = client.connect(transport, { timeout });
    if (!(await settlesWithin(connected, timeout))) {
      abandon();
      throw new SdkError(SdkErrorCode.RequestTimeout, "Request timed out", { timeout });
    }
    await connected;
    return new Connection(client);
  };

  try {
    return await attempt(protocol, startTimeoutMs);
  } catch (error) {
    const isRefusal = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status < 500);
    if (protocol !== undefined || !isRefusal) throw error;
    return attempt(STATELESS, PROBE_MS).catch(() => Promise.reject(error));
  }
}

/** The JSON-RPC error that the server answered with, if that is what the client threw. */
export function protocolErrorOf(error: unknown): JsonObject | undefined {
  if (error instanceof ProtocolError) return { code: error.code, message: error.message, data: error.data };
  // The stateless revision sends some errors with an HTTP status. One without the request's id is the transport's own.
  const body = error instanceof SdkHttpError ? parseBody(httpTextOf(error)) : undefined;
  const answered = typeof valueAt(body, ["id"]) === "number" && valueAt(body, ["error"]);
  return isObject(answered) ? answered : undefined;
}

const httpTextOf = (error: SdkHttpError): string => String(valueAt(error.data, ["text"]) ?? "");

export function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

/** What the client threw, in a sentence. */
export function explain(error: unknown): string {
  if (isTimeout(error)) return "The server did not answer in time.";
  if (error instanceof SdkHttpError) {
    const advice = error.status === 401 || error.status === 403 ? " Send credentials with --header." : "";
    return `The server answered with HTTP ${error.status}.${advice} ${httpTextOf(error)}`.trim();
  }
  return `${causeOf(error).replace(/\.$/, "")}.`;
}

function causeOf(error: unknown): string {
  const message = messageOf(error);
  if (error instanceof ProtocolError) return `The server answered with error ${error.code}: ${message}`;
  // The client's message for a malformed result ends with pages of JSON, of which the top level says enough.
  const issues = error instanceof SdkError && parseBody(message.replace(/^Invalid result for \S+ /, ""));
  if (Array.isArray(issues)) {
    const places = issues.map(({ path = [], message }) => `${path.join(".")} (${message})`);
    return `The result is not valid MCP at ${places.join(", ")}`;
  }
  const cause = valueAt(error, ["cause", "message"]) || valueAt(error, ["cause", "code"]);
  return cause ? `${message}: ${cause}` : message;
}
