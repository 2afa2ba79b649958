import { messageOf, OfftapeError } from "../../errors.ts";
import { outputLines, shownOutput } from "../report/server-output.ts";
import type { Connection } from "./connect.ts";
import { interruptibly } from "./interrupt.ts";
import { Server } from "./server.ts";
import type { Target } from "./target.ts";

/** Starts or reaches the server, lends out a connection, and leaves no process behind, whatever happens. */
export function withConnection<T>(
  target: Target,
  mask: (text: string) => string,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  return interruptibly(async (signal) => {
    const server = await Server.start(target);
    try {
      return await use(await server.connect(signal));
    } catch (error) {
      if (error instanceof OfftapeError) throw error;
      const message = signal.aborted ? `Interrupted by ${signal.reason}.` : mask(messageOf(error));
      const lines = [message, ...outputLines(shownOutput(server.output(), mask))];
      throw new OfftapeError("ERR_OFFTAPE_FAILED", lines.join("\n"));
    } finally {
      await server.stop();
    }
  });
}
