// An MCP server with no SDK, so that start-up figures are offtape's own. Its one tool fetches a URL.
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "minimal", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "get", inputSchema: { type: "object" } }] }),
  "tools/call": async ({ arguments: { url } }) => ({
    content: [{ type: "text", text: await (await fetch(url)).text() }],
  }),
};

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    const answer = METHODS[method]
      ? { result: await METHODS[method](params) }
      : { error: { code: -32601, message: "Method not found" } };
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answer })}\n`);
  });
