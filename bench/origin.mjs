import { once } from "node:events";
import { createServer } from "node:http";
import { WORKLOADS } from "./workloads.mjs";

/** The API that the tools record, on loopback. It counts its hits, to prove that replay made none. */
export async function startOrigin() {
  const origin = { hits: 0 };
  const server = createServer((request, response) => {
    origin.hits++;
    const [, kind, , n] = request.url.split(/[/?]/);
    const { answer, type = "application/json" } = WORKLOADS[kind];
    request.resume().on("end", () => {
      const chunks = answer(Number(n));
      response.setHeader("content-type", type);
      for (const chunk of chunks.slice(0, -1)) response.write(chunk);
      response.end(chunks.at(-1));
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(origin, { url: `http://127.0.0.1:${server.address().port}` });
}
