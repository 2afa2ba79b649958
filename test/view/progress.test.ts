import { performance } from "node:perf_hooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { withProgress } from "../../src/report/progress.ts";

/** What is written during a loop over four items that each take `stepMs`, and that stops at `last`. */
function written({ isTTY = true, stepMs = 1000, last = 4 }) {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  vi.stubEnv("TERM", "xterm");
  onTestFinished(() => void vi.restoreAllMocks().unstubAllEnvs());
  let text = "";
  for (const item of withProgress("Reading", [1, 2, 3, 4], 4, { isTTY, write: (more) => (text += more) })) {
    now += stepMs;
    if (item === last) break;
  }
  return text.split("\r\x1b[K");
}

test("redraws one line on a terminal, and erases it even when the loop is left early", () => {
  expect(written({ last: 3 })).toEqual(["", "Reading 25%", "Reading 50%", ""]);
});

test("writes nothing to a pipe, or for quick work", () => {
  expect([written({ isTTY: false }), written({ stepMs: 1 })]).toEqual([[""], [""]]);
});
