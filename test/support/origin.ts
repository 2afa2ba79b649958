import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Listens on loopback until the test ends, and counts connections: the proof that nothing got out. */
export async function listen(server, { scheme = "http", finished = onTestFinished } = {}) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket)).listen(0, "127.0.0.1");
  await once(server, "listening");
  finished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address();
  return { server, port, url: `${scheme}://127.0.0.1:${port}`, connections: () => sockets.length };
}

/**
 * A real HTTP server. `handle({ method, url, headers, body }, response)` answers itself, or returns a value to send
 * as JSON. `hits` lists the requests that it got.
 */
export async function origin(handle, { create = createServer, ...options } = {}) {
  const hits = [];
  const server = create(async (request, response) => {
    const { method, url, headers } = request;
    const hit = { method, url, headers, body: await buffer(request).catch(() => Buffer.alloc(0)) };
    hits.push(hit);
    const value = await handle(hit, response);
    if (value === undefined || response.headersSent) return;
    response.setHeader("content-type", "application/json").end(JSON.stringify(value));
  });
  return { ...(await listen(server, options)), hits };
}
