import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { createJsonSessionStore, startExternalCoordinator } from "offtape";
import { expect, test } from "vitest";
import { encodeFrame } from "../../src/capture/socket/frames.ts";
import { cli, run, scratch } from "../support/run.ts";

const EMPTY = { "a.json": { version: 1, interactions: [] } };

/** Sends the bytes to a replay's private socket, waits for it to hang up, and gives the run's summary. */
async function summaryAfter(bytes) {
  const store = createJsonSessionStore({ path: join(scratch(EMPTY), "a.json"), readOnly: true });
  const { childEnvironment, finish } = await startExternalCoordinator({ mode: "replay", store });
  const [{ socket }] = JSON.parse(childEnvironment.OFFTAPE_DOORS);
  await once(connect(socket).end(bytes).resume(), "close");
  return finish("completed");
}

test.each([
  ["is not JSON", encodeFrame({ kind: "policy" }).fill("?", 8)],
  ["is of an unknown kind", encodeFrame({ kind: "greeting" })],
  ["lacks a part", encodeFrame({ kind: "connect" })],
  ["offers a malformed request", encodeFrame({ kind: "offer", request: { url: "http://api.test/", headers: [[]] } })],
  ["tells of a malformed event", encodeFrame({ kind: "tell", event: { kind: "environment", variables: { KEY: 1 } } })],
])("a frame that %s fails the run, and does not crash it", async (_, frame) => {
  expect(await summaryAfter(frame)).toMatchObject({
    passed: false,
    problems: [expect.stringContaining("cannot read")],
  });
});

test.skipIf(process.platform === "win32")("a temporary file that cannot be written is explained", async () => {
  const command = [process.execPath, cli, "replay", "a.json", "--", "true"];
  const result = await run("sh", ["-c", 'ulimit -f 0 && exec "$@"', "sh", ...command], { cwd: scratch(EMPTY) });
  expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(/^offtape: Cannot write .*TMPDIR.*\n$/) });
});
