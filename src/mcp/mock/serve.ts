import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, ProtocolError, ProtocolErrorCode, Server, type Tool } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { codeOf, messageOf, OfftapeError } from "../../errors.ts";
import { printable } from "../../report/terminal.ts";
import { version } from "../../version.ts";
import { answer } from "./answer.ts";
import { type Definition, noSuchTool, readDefinition } from "./definition.ts";

const LOOPBACK = "127.0.0.1";
const ENDPOINT = "/mcp";

const say = (text: string): void => void process.stderr.write(`offtape: ${printable(text)}\n`);
const onerror = (error: Error): void => say(error.message);

/** Serves on stdio until stdin ends or, with a port, over Streamable HTTP until the process is stopped. */
export async function serveMock(path: string, port: number | undefined): Promise<void> {
  const definition = readDefinition(path);
  if (port === undefined) serveStdio(() => serverFor(definition), { onerror });
  else say(`serving ${path} at ${await serveHttp(definition, port)}`);
}

/** The low-level server, since `McpServer` would check input before `answer` could. */
function serverFor({ name, tools }: Definition): Server {
  const server = new Server({ name, version }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools: [...tools.values()].map(({ listing }) => listing as Tool) }));
  server.setRequestHandler("tools/call", ({ params }) => {
    const tool = tools.get(params.name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, noSuchTool(params.name, tools));
    return server.projectCallToolResult(answer(tool, params.arguments ?? {}), tool.listing.outputSchema);
  });
  return server;
}

async function serveHttp(definition: Definition, port: number): Promise<string> {
  const handle = toNodeHandler(createMcpHandler(() => serverFor(definition), { onerror }));
  // Without these, a web page could reach the mock by DNS rebinding. Each answers the request that it refuses.
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  const server = createServer((request, response) => {
    if (!guards.every((allows) => allows(request, response))) return;
    if (request.url?.replace(/\/?(\?.*)?$/, "") === ENDPOINT) void handle(request, response);
    else response.writeHead(404, { "content-type": "text/plain" }).end(`The mock is at ${ENDPOINT}.\n`);
  });
  try {
    await once(server.listen(port, LOOPBACK), "listening");
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "it is in use" : messageOf(error);
    throw new OfftapeError(
      "ERR_OFFTAPE_USAGE",
      `cannot listen on port ${port}: ${cause}. Use --port 0 for a free one.`,
    );
  }
  return `http://${LOOPBACK}:${(server.address() as AddressInfo).port}${ENDPOINT}`;
}
