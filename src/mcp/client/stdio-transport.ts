import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { isObject, parseBody } from "../json-value.ts";
import { Tail } from "./lines.ts";
import type { ProcessTree } from "./process-tree.ts";

/**
 * Speaks to a process that has been started already, and leaves it running when closed, so that a second handshake
 * can follow a refused one. The client's own transport would start the server again, hide its exit status and stray
 * output, and refuse messages over 10 MiB.
 */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** The lines on stdout that were not MCP messages. */
  readonly stray = new Tail();
  readonly #server: ProcessTree;

  constructor(server: ProcessTree) {
    this.#server = server;
    server.onLine = (line) => this.#receive(line);
    void server.ended.then(() => this.close());
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.#server.ending) throw new Error(`The server ${this.#server.ending}.`);
    this.#server.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    const { onclose } = this;
    this.onmessage = this.onclose = undefined;
    onclose?.();
  }

  #receive(line: string): void {
    // Revision 2025-03-26 allows a batch of messages in an array.
    const messages = [parseBody(line)].flat();
    if (messages.length === 0 || !messages.every(isMessage)) this.stray.add(line);
    else for (const message of messages) this.onmessage?.(message);
  }
}

function isMessage(value: unknown): value is JSONRPCMessage {
  return isObject(value) && value.jsonrpc === "2.0";
}
