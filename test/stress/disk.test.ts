import { copyFileSync, readdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/run.ts";
import { editionIn, expectNoSecretUnder, pagesApi, STORES } from "./pages.ts";
import { volume } from "./volume.ts";

const BLOCK = 4096;

describe.each(STORES)("%s", (name) => {
  async function recorded() {
    const [api, disk] = [await pagesApi(), await volume("size=8m,nr_inodes=64")];
    const start = (mode, options = {}) => api.start(mode, join(disk.folder, name), { enter: disk.enter, ...options });
    expect(await start("record").result).toMatchObject({ status: 0 });
    const old = readFileSync(join(disk.seen, name));
    const others = () => readdirSync(disk.seen).filter((entry) => entry !== name);

    async function expectRefusal(options = {}, named = name) {
      api.edition++;
      const { status, stderr } = await start("record", options).result;
      expect(stderr).toMatch(/^offtape: .*(no space left|disk is full).*\n$/);
      expect(stderr).toContain(named);
      expect(status).toBe(2);
      expect(readFileSync(join(disk.seen, name)).equals(old)).toBe(true);
      expect(others().filter((entry) => !entry.startsWith("filler"))).toEqual([]);
      expectNoSecretUnder(disk.seen, api.temporary);
    }

    async function expectRecovery() {
      for (const entry of others()) rmSync(join(disk.seen, entry));
      expect(await start("record").result).toMatchObject({ status: 0 });
      expect(others()).toEqual([]);
      const copy = join(scratch(), name);
      copyFileSync(join(disk.seen, name), copy);
      expect(editionIn(copy)).toBe(api.edition);
    }

    function leaveFree(bytes) {
      rmSync(join(disk.seen, "filler"), { force: true });
      const { bavail, bsize } = statfsSync(disk.seen);
      writeFileSync(join(disk.seen, "filler"), Buffer.alloc(bavail * bsize - bytes));
    }
    return { api, disk, old, start, others, leaveFree, expectRefusal, expectRecovery };
  }

  test("survives a disk that fills at the first, a middle or the last block of a save", async () => {
    const { old, leaveFree, expectRefusal, expectRecovery } = await recorded();
    const blocks = Math.ceil(old.length / BLOCK);
    for (const free of [0, 1, blocks >> 1, blocks - 1]) {
      leaveFree(free * BLOCK);
      await expectRefusal();
    }
    await expectRecovery();
  });

  test("survives a disk with no room for a lock's folder, its entry or a draft", async () => {
    const { disk, expectRefusal, expectRecovery } = await recorded();
    for (let free = statfsSync(disk.seen).ffree; free > 0; free--) {
      if (free <= 2) await expectRefusal();
      writeFileSync(join(disk.seen, `filler${free}`), "");
    }
    await expectRefusal();
    await expectRecovery();
  });

  test("survives a full disk that also holds the temporary folder", async () => {
    const { disk, leaveFree, expectRefusal, expectRecovery } = await recorded();
    leaveFree(0);
    await expectRefusal({ env: { TMPDIR: disk.folder } }, "TMPDIR");
    await expectRecovery();
  });

  test("is replayed by 16 runs at once from a read-only file system", async () => {
    const { api, disk, start, others } = await recorded();
    await disk.remount("ro");
    expect(() => writeFileSync(join(disk.seen, "probe"), "")).toThrow("EROFS");
    const connections = api.server.connections();
    const results = await Promise.all(Array.from({ length: 16 }, () => start("replay").result));
    for (const result of results) expect(result).toMatchObject({ status: 0, stdout: "0\n" });
    expect(api.server.connections()).toBe(connections);
    expect([...others(), ...readdirSync(api.temporary)]).toEqual([]);
  });
});
