import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { sessionOf } from "../../src/interaction/recording.ts";
import { openStore, requireRecording } from "../../src/store/open.ts";
import { root, run, scratch, start } from "../support/run.ts";
import { anySession, call, put, session } from "./sessions.ts";

const STORES = [
  { name: "s.db", factory: "createSqliteSessionStore" },
  { name: "s.json", factory: "createJsonSessionStore" },
];

function open(path, readOnly = false) {
  const store = openStore({ path, readOnly });
  onTestFinished(() => store.close());
  return store;
}

const bodies = (recording) => [...recording.interactions()].map(({ outcome }) => String(outcome.body));
const refusal = (code, pattern) => expect.objectContaining({ code, message: expect.stringMatching(pattern) });

describe.each(STORES)("a store in $name", ({ name, factory }) => {
  function filled(text = '"old"') {
    const folder = scratch();
    const path = join(folder, name);
    put(open(path), session([call("/a", text)]));
    return { folder, path };
  }

  /** Arguments for a Node process that has `store`, from the built package, and `sized(id, bytes)`, a session. */
  const writer = (path, code) => [
    "-e",
    `const store = require(${JSON.stringify(root)}).${factory}({ path: ${JSON.stringify(path)} });
     const one = (size) => ({ startMs: 0, outcome: { kind: "unanswered" },
       request: { method: "PUT", url: "https://api.test/", headers: [], body: Buffer.alloc(size, "x") } });
     const sized = (id, size) => ({ ...${JSON.stringify(session([]))}, id, interactions: [one(size), one(size)] });
     ${code}`,
  ];

  test("gives back any session exactly", () => {
    const path = join(scratch(), name);
    const roundTrip = fc.property(anySession, (written) => {
      const store = openStore({ path });
      put(store, written);
      const recording = store.read(written.id);
      expect(sessionOf(recording)).toStrictEqual(written);
      expect(written.interactions.map((_, at) => recording.at(at))).toStrictEqual(written.interactions);
      expect([...recording.calls()].map(({ request, caseId }) => [request, caseId])).toStrictEqual(
        written.interactions.map(({ request, caseId }) => [request, caseId]),
      );
      store.close();
    });
    fc.assert(roundTrip, { seed: 7, numRuns: 80 });
  });

  test("has no sessions and makes no file until one is written", () => {
    const folder = scratch();
    const store = open(join(folder, name));
    expect([store.sessionIds(), store.read("default")]).toEqual([[], undefined]);
    expect(() => requireRecording(store, "default")).toThrow(refusal("ERR_OFFTAPE_NO_FILE", /no such file/));
    store.claim("default").release();
    expect(fs.readdirSync(folder)).toEqual([]);
  });

  test("replaces one session, keeps the others and leaves nothing of the old one", () => {
    const { folder, path } = filled('"remnant"'.repeat(2000));
    const store = open(path);
    put(store, session([call("/b", "other")], { id: "second" }));
    put(store, session([call("/a", "new")]));
    expect(store.sessionIds().map((id) => [id, ...bodies(store.read(id))])).toEqual([
      ["default", "new"],
      ["second", "other"],
    ]);
    expect(fs.readFileSync(path, "latin1")).not.toContain("remnant");
    expect(fs.readdirSync(folder)).toEqual([name]);
    expect(() => requireRecording(store, "third")).toThrow(/no session "third", only "default", "second"/);
  });

  test("lets a reader keep what it opened while the file is replaced", () => {
    const { path } = filled();
    const reader = open(path, true);
    const opened = reader.read("default");
    put(open(path), session([call("/b", "new"), call("/c", "new")]));
    expect(bodies(opened)).toEqual(['"old"']);
    expect(bodies(reader.read("default"))).toEqual(["new", "new"]);
  });

  test("touches nothing when it is read-only", () => {
    const { folder, path } = filled();
    const times = () => [folder, path].map((entry) => fs.statSync(entry, { bigint: true }).mtimeNs);
    const before = times();
    const store = open(path, true);
    expect(bodies(store.read("default"))).toEqual(['"old"']);
    expect(() => store.claim("default")).toThrow(/read-only/);
    expect(times()).toEqual(before);
  });

  test("reads from a folder that it cannot write, and refuses to record there at once", async () => {
    const { folder, path } = filled();
    fs.chmodSync(folder, 0o555);
    const code = `console.log(store.read("default").count);
      try { store.claim("default") } catch (error) { console.log(error.code) }`;
    // Root may write anywhere, so it gives up that right.
    const asUser = process.getuid() === 0 ? ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override"] : [];
    const [command, ...args] = [...asUser, process.execPath, ...writer(path, code)];
    const { stdout } = await run(command, args);
    fs.chmodSync(folder, 0o755);
    expect(stdout).toBe("1\nERR_OFFTAPE_WRITE\n");
  });

  test("makes missing folders, whatever their letters", () => {
    const path = join(scratch(), "녹음 파일", "50% #1?", name);
    put(open(path), session([call("/a", "안녕")]));
    expect(bodies(open(path, true).read("default"))).toEqual(["안녕"]);
  });

  test("writes through a symbolic link, even a dangling one, and keeps the file's mode", () => {
    const folder = scratch();
    const [link, target] = [join(folder, name), join(folder, "real", name)];
    fs.symlinkSync(join("real", name), link);
    put(open(link), session([call("/a", "first")]));
    fs.chmodSync(target, 0o640);
    put(open(link), session([call("/a", "second")]));
    expect(fs.lstatSync(link).isSymbolicLink()).toBe(true);
    expect(fs.statSync(target).mode & 0o777).toBe(0o640);
    expect(bodies(open(target).read("default"))).toEqual(["second"]);
    open(target).claim("default");
    expect(() => open(link).claim("default")).toThrow(/already writing/);
  });

  test("stays with its file when the program changes folder", async () => {
    const folder = scratch({ "elsewhere/keep": "" });
    const code = `const claim = store.claim("a"); process.chdir("elsewhere"); claim.write(sized("a", 1)); store.close()`;
    await run(process.execPath, writer(name, code), { cwd: folder });
    expect(fs.readdirSync(folder, { recursive: true }).sort()).toEqual(["elsewhere", "elsewhere/keep", name]);
  });

  test("refuses a second writer of a session in the same process, until the first lets go", () => {
    const { path } = filled();
    const first = open(path).claim("default");
    expect(() => open(path).claim("default")).toThrow(refusal("ERR_OFFTAPE_BUSY", /already writing session "default"/));
    first.release();
    expect(() => first.write(session([]))).toThrow(/released/);
    put(open(path), session([]));
    expect(open(path).read("default").count).toBe(0);
  });

  test("refuses a writer while another process lives, and tidies up after kill -9 in the middle of a save", async () => {
    const { folder, path } = filled();
    const code = `const big = sized("default", 5e6);
      Object.defineProperty(big.interactions[1], "request", { get() {
        require("fs").writeSync(1, "half written");
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      } });
      store.claim("default").write(big);`;
    const { child, result } = start(process.execPath, writer(path, code));
    onTestFinished(() => void child.kill("SIGKILL"));
    await once(child.stdout, "data");
    expect(() => open(path).claim("default")).toThrow(`Process ${child.pid} is already writing`);
    child.kill("SIGKILL");
    await result;
    expect(bodies(open(path, true).read("default"))).toEqual(['"old"']);
    expect(fs.readdirSync(folder)).toHaveLength(2);
    put(open(path), session([call("/a", "new")]));
    expect(fs.readdirSync(folder)).toEqual([name]);
  });

  test("keeps the old recording when there is no room for the new one", async () => {
    const { folder, path } = filled();
    const code = `process.on("SIGXFSZ", () => {});
      try { store.claim("default").write(sized("default", 1e6)) } catch (error) { console.log(error.message) }
      store.close();`;
    const { stdout } = await run("sh", [
      "-c",
      'ulimit -f 200; exec "$@"',
      "-",
      process.execPath,
      ...writer(path, code),
    ]);
    expect(stdout).toContain(`${path}: cannot write it`);
    expect(bodies(open(path).read("default"))).toEqual(['"old"']);
    expect(fs.readdirSync(folder)).toEqual([name]);
  });

  test("loses nothing when several processes save different sessions at once", async () => {
    const folder = scratch();
    const path = join(folder, name);
    const code = `process.stdin.on("end", () => { for (let n = 0; n < 8; n++) {
        const id = process.pid + "-" + n, claim = store.claim(id);
        claim.write(sized(id, 2000));
        claim.release();
      } }).resume(); console.log("ready");`;
    const writers = [1, 2, 3].map(() => start(process.execPath, writer(path, code), { input: null }));
    await Promise.all(writers.map(({ child }) => once(child.stdout, "data")));
    for (const { child } of writers) child.stdin.end();
    for (const { result } of writers) expect(await result).toMatchObject({ status: 0, stderr: "" });
    expect(open(path).sessionIds()).toHaveLength(24);
    expect(fs.readdirSync(folder)).toEqual([name]);
  });

  test.each([
    ["a Git LFS pointer", () => "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", /git lfs pull/],
    ["a truncated file", (whole) => whole.subarray(0, whole.length / 2), /truncated/],
    ["a file cut after a few bytes", (whole) => whole.subarray(0, 9), /truncated/],
    ["another program's file", () => '{"name":"my-package"}', /other programs' files/],
  ])("names %s and never overwrites it", (_, spoil, cause) => {
    const { folder, path } = filled();
    const content = Buffer.from(spoil(fs.readFileSync(path)));
    fs.writeFileSync(path, content);
    for (const use of ["read", "claim"]) {
      expect(() => open(path)[use]("default")).toThrow(refusal("ERR_OFFTAPE_BAD_FILE", cause));
      expect(() => open(path)[use]("default")).toThrow(path);
    }
    expect(fs.readFileSync(path).equals(content)).toBe(true);
    expect(fs.readdirSync(folder)).toEqual([name]);
  });

  test("names an empty file to a reader, and lets a writer fill it", () => {
    const path = join(scratch({ [name]: "" }), name);
    for (const readOnly of [true, false]) {
      expect(() => requireRecording(open(path, readOnly), "default")).toThrow(`${path}: the file is empty`);
    }
    put(open(path), session([call("/a")]));
    expect(open(path).read("default").count).toBe(1);
  });

  test("names a folder", () => {
    const path = join(scratch({ [`${name}/inside`]: "" }), name);
    expect(() => open(path).claim("default")).toThrow(`${path}: it is a folder`);
  });
});

test("an unknown extension is refused with the ones that work", () => {
  expect(() => openStore({ path: "a.txt" })).toThrow(/a\.txt: .*\.json.*\.db/);
  expect(() => openStore({ path: "a.yaml" })).toThrow(/offtape convert/);
});
