import { once } from "node:events";
import { expect } from "vitest";
import { run, scratch } from "../support/run.ts";
import { bounded } from "./bounds.ts";

/**
 * A tmpfs in a mount namespace of its own. Commands that begin with `enter` see it at `folder`, and this process sees
 * it at `seen`.
 */
export async function volume(options) {
  const folder = scratch();
  const script = 'mount -t tmpfs -o "$1" tmpfs "$2" && echo mounted && exec cat';
  const { child, output } = bounded(["unshare", "-rm", "sh", "-c", script, "sh", options, folder], { input: null });
  await Promise.race([once(child.stdout, "data"), once(child, "close")]);
  expect(output).toEqual({ stdout: "mounted\n", stderr: "" });
  const enter = ["nsenter", `--target=${child.pid}`, "--user", "--mount", "--preserve-credentials"];
  return {
    folder,
    enter,
    seen: `/proc/${child.pid}/root${folder}`,
    async remount(changed) {
      const result = await run(enter[0], [...enter.slice(1), "mount", "-o", `remount,${changed}`, folder]);
      expect(result).toMatchObject({ status: 0 });
    },
  };
}
