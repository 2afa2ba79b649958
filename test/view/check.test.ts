import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { recordingOf, sessionOf } from "../../src/interaction/recording.ts";
import { resolveSettings } from "../../src/options/resolve.ts";
import { createRedactor } from "../../src/redact/redactor.ts";
import { openStore } from "../../src/store/open.ts";
import { origin } from "../support/origin.ts";
import { offtape, scratch } from "../support/run.ts";
import { folderOf } from "./files.ts";
import { call, sample, session, streamed } from "./traffic.ts";

const check = (cwd, args, env) => offtape(["check", ...args], { cwd, env });

function read(path, id = "default") {
  const store = openStore({ path, readOnly: true });
  onTestFinished(() => store.close());
  return sessionOf(store.read(id));
}

const [named, shaped, held] = ["q7Zp4Lm9Xw2Rt8Vb", `ghp_${"aB3dE6".repeat(6)}`, "Nf5Hs1Kd7Yc3Ju9E"];
const leaky = [
  call("GET https://api.test/v1/me", {
    requestHeaders: [["X-Request-Id", "r1"]],
    body: { next: "https://api.test/2" },
  }),
  call("POST https://api.test/v1/login", { sent: { password: named }, body: `hello ${named}` }),
  call("GET https://api.test/v1/stream", streamed([1, `data: ${shaped.slice(0, 9)}`], [2, `${shaped.slice(9)}\n\n`])),
  call("GET https://api.test/v1/note", { body: { note: held } }),
];

test("passes clean recordings, each once, and --fix leaves them alone", async () => {
  const cwd = folderOf({ "a.json": sample, "deep/b.db": session(leaky.slice(0, 1)) });
  const before = readFileSync(join(cwd, "a.json"));
  expect(await check(cwd, [".", "a.json", "--fix"])).toMatchObject({
    status: 0,
    stderr: "",
    stdout:
      "ok    a.json  7 interactions\nok    deep/b.db  1 interaction, 1 URL in bodies\n\nChecked 2 files: all passed.\n",
  });
  expect(readFileSync(join(cwd, "a.json"))).toEqual(before);
});

test("takes none of the redactor's stand-ins for a secret", async () => {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const jwt = `${part({ alg: "HS256" })}.${part({ sub: "ann", exp: 1 })}.${named}${held}`;
  const live = [
    ...leaky,
    call("POST https://api.test/oauth/token", {
      headers: [["Set-Cookie", `sid=${held}; Path=/`]],
      body: { access_token: jwt, link: `https://ann:${named}@files.test/a?X-Amz-Signature=${"ab12".repeat(16)}` },
    }),
    call(`GET https://api.test/me?access_token=${jwt}`, {
      requestHeaders: [["Authorization", `Bearer ${jwt}`]],
      body: Buffer.concat([Buffer.from([0xff, 0]), Buffer.from(shaped)]),
    }),
  ];
  const { interactions } = createRedactor(resolveSettings()).redact(live, "salt");
  const { stdout } = await check(folderOf({ "live.json": session(live), "stored.json": session(interactions) }), ["."]);
  expect(stdout.match(/^(FAIL|ok) +\S+/gm)).toEqual(["FAIL  live.json", "ok    stored.json"]);
});

test("says where each secret is, and which recordings are failed or old", async () => {
  const now = new Date().toISOString();
  const cwd = folderOf({
    "leaky.db": session([...leaky, ...Array(9).fill(leaky[1])], { recordedAt: now }),
    "runs.json": [
      session([], { id: "old", recordedAt: new Date(Date.now() - 40.5 * 864e5).toISOString() }),
      session([], { id: "red", status: "failed", recordedAt: now }),
      session([], { id: "undated", recordedAt: undefined }),
    ],
  });
  const [all, kept] = await Promise.all([
    check(cwd, [".", "--max-age", "30d", "--redact-env", "SHOP"], { SHOP: held }),
    check(cwd, ["leaky.db", "--keep", "password", "--redact", "note"]),
  ]);
  expect(all).toMatchObject({ status: 1, stderr: "" });
  expect(all.stdout.replace(/on 2\S+/, "on DATE")).toMatchInlineSnapshot(`
    "FAIL  leaky.db  13 interactions, 1 URL in bodies
            secret in #2, #5, #6, #7, #8, #9, #10, #11 and 2 more: request body (secret name "password")
            secret in #3: response body (GitHub token)
            secret in #4: response body (the value of SHOP)
    FAIL  runs.json  0 interactions
            session "old": it was recorded on DATE (40 days ago), which is past --max-age. Record it again.
            session "red": it is the capture of a failed run. Record it again, or delete it.

    Checked 2 files: 2 failed.
    Add --fix to remove the secrets, or --keep NAME for a name that is not one.
    Revoke any secret that was ever pushed or shared.
    "
  `);
  expect(kept.stdout.match(/secret in #\d+/g)).toEqual(["secret in #3", "secret in #4"]);
});

test.for(["a.json", "a.db"])("--fix takes the secrets out of %s and changes nothing else", async (name) => {
  const echo = session([call("GET https://api.test/", { body: `also ${named}` })], { id: "an echo" });
  const main = session(leaky, { status: "failed", secretVariables: { OLD_KEY: "text" } });
  const cwd = folderOf({ [name]: [main, echo] });
  const path = join(cwd, name);

  const { status, stdout } = await check(cwd, [name, "--fix"], { SHOP_API_KEY: held });
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/5 values redacted\n +it is the capture of a failed run.*\n\n/),
  ]);
  for (const secret of [named, shaped.slice(9), held]) expect(readFileSync(path).includes(secret)).toBe(false);
  expect(readdirSync(cwd)).toEqual([name]);

  const fixed = read(path);
  expect(recordingOf(fixed).info).toEqual(recordingOf(main).info);
  expect(fixed.interactions[0]).toEqual(leaky[0]);
  expect(fixed.interactions.slice(1).map(({ outcome }) => String(outcome.body))).toEqual([
    "hello [redacted]",
    "data: [redacted]\n\n",
    '{"note":"[redacted]"}',
  ]);
});

test("finds and removes a value that was pasted among a cassette's credentials", async () => {
  const request = { url: "https://api.test/", credentials: { auth: `Bearer ${named}` } };
  const cwd = scratch({ "a.json": { version: 1, interactions: [{ request, response: {} }] } });
  expect((await check(cwd, ["a.json"])).stdout).toContain("secret in #1: request credential auth");
  expect(await check(cwd, ["a.json", "--fix"])).toMatchObject({ status: 0 });
  expect(read(join(cwd, "a.json")).interactions[0].request.credentials).toEqual({ auth: "[redacted]" });
});

test("a real recording passes, and still replays after --fix has applied a new rule", async () => {
  const api = await origin(({ url }) => (url === "/login" ? { ticket: named } : { ok: true }));
  const program = `const { ticket } = await (await fetch("${api.url}/login")).json();
    const init = { method: "POST", body: JSON.stringify({ ticket }) };
    console.log(await (await fetch("${api.url}/use", init)).text());`;
  const cwd = scratch({ "app.mjs": program });
  const wrap = (mode) => offtape([mode, "a.db", "--", process.execPath, "app.mjs"], { cwd });

  expect(await wrap("record")).toMatchObject({ status: 0 });
  expect(await check(cwd, ["a.db"])).toMatchObject({ status: 0, stdout: expect.stringMatching(/^ok/) });
  expect((await check(cwd, ["a.db", "--redact", "ticket", "--fix"])).stdout).toMatch(/^fixed.*2 values redacted/);
  expect(readFileSync(join(cwd, "a.db")).includes(named)).toBe(false);
  expect(await wrap("replay")).toMatchObject({ status: 0, stdout: '{"ok":true}\n' });
  expect(api.hits).toHaveLength(2);
});

test("--fix leaves a file that is being recorded, and passes once it has mended it", async () => {
  const cwd = folderOf({ "a.db": session(leaky) });
  const store = openStore({ path: join(cwd, "a.db") });
  store.claim("default");
  const busy = await check(cwd, ["a.db", "--fix"]).finally(() => store.close());
  expect(busy).toMatchObject({ status: 1, stdout: expect.stringMatching(/not fixed: Process \d+ is already writing/) });
  expect(read(join(cwd, "a.db")).interactions).toEqual(leaky);
  expect(await check(cwd, ["a.db", "--fix"])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^fixed a.db/),
  });
});

test("in a folder, reports every damaged recording and skips other programs' files", async () => {
  const good = folderOf({ "a.json": sample, "a.db": sample });
  const [text, database] = [readFileSync(join(good, "a.json"), "utf8"), readFileSync(join(good, "a.db"))];
  const damaged = {
    "conflict.json": `<<<<<<< HEAD\n${text}`,
    "cut.db": database.subarray(0, 5000),
    "cut.json": text.slice(0, 900),
    "empty.json": "",
    "lfs.db": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "newer.json": text.replace('"version": 1', '"version": 99'),
    "stub.json": text.slice(0, 12),
    "typo.json": {
      version: 1,
      interactions: [{ request: { url: "https://api.test/", headers: named }, response: named }],
    },
    "unversioned.json": {
      interactions: [{ request: { url: "https://api.test/" }, response: { status: { code: 200 } } }],
    },
    "utf16.json": Buffer.from(`\ufeff${text}`, "utf16le"),
    "zeroed.db": Buffer.from(database).fill(0, 0, 100),
  };
  const foreign = {
    "package.json": { name: "app", version: "1.0.0" },
    "tsconfig.json": '{\n  // comments\n  "strict": true,\n}',
    "null.json": "null",
    "pact.json": { consumer: {}, interactions: [{ request: { path: "/" } }] },
    "vcrpy.json": {
      version: 1,
      interactions: [{ request: { uri: "https://api.test/" }, response: { status: { code: 200 } } }],
    },
    "app.db": Buffer.concat([database.subarray(0, 68), Buffer.alloc(4028)]),
    "Thumbs.db": "not SQLite",
    "node_modules/a/cut.json": damaged["cut.json"],
    ".git/cut.json": damaged["cut.json"],
  };
  const { status, stdout } = await check(
    scratch({ ...damaged, ...foreign, "bom-crlf.json": `\ufeff${text.replaceAll("\n", "\r\n")}` }),
    [".", "--fix"],
  );
  expect(status).toBe(1);
  expect(stdout.match(/^(FAIL|ok) +\S+/gm)).toEqual([
    "ok    bom-crlf.json",
    ...Object.keys(damaged).map((name) => `FAIL  ${name}`),
  ]);
  expect(stdout).toContain("line 1 has a merge-conflict marker");
  expect(stdout).not.toContain(named);
});

test.concurrent.for([
  ["src", "src: no offtape recording is in this folder"],
  ["missing", "missing: no such file or folder"],
  ["src/package.json", "src/package.json: it is not an offtape cassette"],
])("does not pass, or fix anything, when also given %s", async ([path, message], { expect, onTestFinished }) => {
  const cwd = folderOf({ "a.json": session(leaky) }, { "src/package.json": {} }, onTestFinished);
  const result = await check(cwd, ["--fix", "a.json", path]);
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(readFileSync(join(cwd, "a.json"), "utf8")).toContain(named);
});
