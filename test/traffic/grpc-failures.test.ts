import { readFileSync } from "node:fs";
import { connect, createServer } from "node:http2";
import { join } from "node:path";
import { withCassette } from "offtape";
import { expect, test, vi } from "vitest";
import { random } from "../redact/support.ts";
import { listen } from "../support/origin.ts";
import { scratch } from "../support/run.ts";

const ORIGIN = "http://ledger.test";
const framed = (text) => Buffer.concat([Buffer.from([0, 0, 0, 0, text.length]), Buffer.from(text)]);

/** Streams the messages, and gives how the call ended. It hangs up when `enough` says so. */
async function stream(messages, enough) {
  const session = connect(ORIGIN).on("error", () => {});
  const call = session.request({ ":method": "POST", ":path": "/Ledger/Add", "content-type": "application/grpc" });
  const ended = new Promise((resolve) => {
    call.on("response", (headers) => resolve(headers[":status"])).on("error", ({ code }) => resolve(code));
  });
  for (const message of messages) call.write(framed(message));
  call.end();
  const ending = await Promise.race(enough ? [ended, vi.waitUntil(enough, { interval: 5 })] : [ended]);
  session.destroy();
  return ending;
}

test.each([
  ["a reset", "tape.json", (call) => call.close(11), "ERR_HTTP2_STREAM_ERROR"],
  ["a reset", "tape.db", (call) => call.close(11), "ERR_HTTP2_STREAM_ERROR"],
  ["a proxy's 503", "tape.json", (call) => call.respond({ ":status": 503 }, { endStream: true }), 503],
  ["silence", "tape.json", undefined, true],
  ["silence", "tape.db", undefined, true],
])("a gRPC call that met %s has its later messages stored and compared, in %s", async (_, file, fail, ending) => {
  let isHeard = false;
  const server = createServer().on("stream", (call) => {
    call.on("error", () => {}).resume();
    call.on("end", () => {
      isHeard = true;
      fail?.(call);
    });
  });
  const upstream = `${ORIGIN}=${(await listen(server)).url}`;
  const path = join(scratch(), file);
  const secret = random("grpc");
  const said = (amount, password = "dummy") => ["open", JSON.stringify({ amount, password })];
  const replay = (messages) =>
    withCassette(path, { mode: "replay" }, (tape) =>
      stream(messages, !fail && (() => messages.length === 2 && tape.unused.length === 0)),
    );

  const live = () => stream(said(1, secret), !fail && (() => isHeard));
  expect(await withCassette(path, { mode: "record", upstream }, live)).toBe(ending);
  expect(readFileSync(path, "latin1")).not.toContain(secret);
  expect(await replay(said(1))).toBe(ending);
  await expect(replay(said(2))).rejects.toThrow("body.amount: recorded 1, now 2");
  if (!fail) await expect(replay([...said(1), "more"])).rejects.toThrow("one more than was recorded");
});
