import { type Command, InvalidArgumentError } from "commander";

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Use a number from 0 to 65535.");
  return Number(text);
}

export function declareMock(program: Command): void {
  program
    .command("mock")
    .description("serve a mock MCP server from a definition, on stdio")
    .argument("<DEFINITION>", "the tools and their responses, in JSON or YAML")
    .option("--port <PORT>", "serve Streamable HTTP on loopback instead (0 for a free port)", parsePort)
    .action(async (path: string, { port }: { port?: number }) => {
      const { serveMock } = await import("../../mcp/mock/serve.ts");
      await serveMock(path, port);
    });
}
