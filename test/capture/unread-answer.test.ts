import { join } from "node:path";
import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { scratch } from "../support/run.ts";
import { wrapped } from "./harness.ts";

const PROGRAM = `
  const http = require("node:http");
  const options = { agent: new http.Agent({ keepAlive: true, maxSockets: 2 }) };
  http.get(process.argv[1], options, (unread) => {
    console.log(unread.statusCode);
    // The second of these waits for the first one's socket.
    for (const path of ["/a", "/b"]) {
      http.get(process.argv[1] + path, options, (answer) => answer.pipe(process.stdout));
    }
  });`;

test("a program ends by itself though it leaves an answer unread on a keep-alive connection", async () => {
  const { url } = await origin((request, response) => void response.end(request.url));
  const path = join(scratch(), "tape.json");
  for (const mode of ["record", "replay"]) {
    const result = await wrapped(mode, path, [process.execPath, "-e", PROGRAM, url]);
    expect(result).toMatchObject({ status: 0, stdout: "200\n/a/b", summary: { passed: true, interactionCount: 3 } });
  }
});
