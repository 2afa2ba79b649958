import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { listen, origin } from "../support/origin.ts";
import { cli, run, start } from "../support/run.ts";
import { fixture, need, needNamespaces, stage } from "./runtimes.ts";

beforeEach(needNamespaces);

const echoPath = ({ url }) => ({ path: url });
const files = { "empty.json": { version: 1, interactions: [] } };
const replay = (...rest) => [cli, "replay", "empty.json", "--isolate", ...rest];

test("a program that dials an address directly reaches nothing, while recordings and allowed hosts answer", async (context) => {
  const [curl, python] = [need(context, "curl"), need(context, "python-3.14")];
  const { api, standIn, wrap } = await stage(echoPath, { files: { "page.txt": "mine" } });
  const [outside, allowed] = [await origin(echoPath), await origin(echoPath)];
  const database = await listen(createServer((socket) => socket.end("220 ready")));
  const node = `${process.execPath} -e`;
  const script = `
    mkfifo ready; ${python} -I -u -m http.server -b 127.0.0.1 0 >ready 2>/dev/null & read -r _ _ _ _ _ port _ <ready; rm ready
    ${curl} -s -w '\\n' https://api.test/curl ${allowed.url}/proxied http://localhost:$port/page.txt
    ${curl} -s -w '\\n' --proxytunnel http://127.0.0.1:$port/page.txt
    ${python} -c 'import urllib.request as r; print(r.urlopen("https://api.test/python").status)'
    ${node} 'fetch("https://api.test/node").then(r => console.log(r.status))'
    ${node} 'net.connect(${database.port}, "localhost").pipe(process.stdout)'; echo
    ${curl} -s -w ' %{exitcode}\\n' --noproxy '*' ${allowed.url}/direct http://127.0.0.1:$port/page.txt ${outside.url}/direct
    kill $!`;
  const flags = [...standIn, ...[allowed, database].flatMap(({ port }) => ["--allow-host", `localhost:${port}`])];
  const env = { NODE_EXTRA_CA_CERTS: "ca.pem" };
  const lines = [
    '{"path":"/curl"}',
    '{"path":"/proxied"}',
    "mine",
    "mine",
    200,
    200,
    "220 ready",
    '{"path":"/direct"} 0',
    "mine 0",
  ];

  const live = await wrap("record", ["sh", "-c", script], { flags, env });
  expect(live).toMatchObject({ status: 0, stdout: [...lines, '{"path":"/direct"} 0\n'].join("\n") });
  const sealed = await wrap("replay", ["sh", "-c", script], { flags: [...flags, "--isolate"] });
  expect(sealed).toMatchObject({ status: 0, stdout: [...lines, " 7\n"].join("\n") });
  expect([outside.connections(), api.hits.length, allowed.hits.length]).toEqual([1, 3, 4]);
});

test("on another machine's address, only an allowed host and port can be reached, by address or by name", async () => {
  const hosts = "192.0.2.10 db.test\n192.0.2.11 a.cluster.test\n192.0.2.12 other.test\n";
  const { options } = await stage(echoPath, { files: { ...files, hosts, "resolv.conf": "nameserver 192.0.2.53\n" } });
  const setUp = `ip link set lo up && ip address add 192.0.2.0/24 dev lo &&
    mount --bind hosts /etc/hosts && mount --bind resolv.conf /etc/resolv.conf && exec "$@"`;
  const flags = ["--allow-host", "db.test:5432", "--allow-host", "*.cluster.test:5432"];
  const dialler = ["env", "-u", "OFFTAPE_DOORS", process.execPath, fixture("dialler.mjs")];
  const inner = [
    process.execPath,
    fixture("other-machines.mjs"),
    process.execPath,
    ...replay(...flags, "--", ...dialler),
  ];
  const { stdout, stderr } = await run("unshare", ["-rnm", "sh", "-c", setUp, "sh", ...inner], options());
  expect(stdout.trim().split("\n"), stderr).toEqual([
    "db.test:5432 hello",
    "db.test:6379 ECONNREFUSED",
    "a.cluster.test:5432 hello",
    "other.test:5432 ENOTFOUND",
    "192.0.2.12:5432 ENETUNREACH",
    "reached 192.0.2.10:5432 192.0.2.11:5432",
  ]);
});

test("a user who is not root keeps their uid and gains nothing, and stdio and the exit status pass through", async () => {
  const { options } = await stage(echoPath, { files });
  const command = ["sh", "-c", "id -u; id -g; grep CapEff /proc/self/status; cat; echo oops >&2; exit 7"];
  const asUser = ["--map-user=1234", "--map-group=1234", process.execPath];
  expect(
    await run("unshare", [...asUser, ...replay("--", ...command)], { ...options(), input: "typed" }),
  ).toMatchObject({
    status: 7,
    stdout: "1234\n1234\nCapEff:\t0000000000000000\ntyped",
    stderr: expect.stringMatching(/^oops\n/),
  });
});

test("a signal reaches the program", async () => {
  const { options } = await stage(echoPath, { files });
  const command = ["sh", "-c", "trap 'echo stopping; exit 9' TERM; echo ready; read -r _"];
  const { child, result } = start(process.execPath, replay("--", ...command), { ...options(), input: null });
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  expect(await result).toMatchObject({ status: 9, stdout: "ready\nstopping\n" });
});

test("where the system forbids namespaces, nothing runs and the reason is given", async () => {
  const { folder, options } = await stage(echoPath, { files });
  // The kernel refuses a user namespace to a process whose own uid has no mapping.
  const { status, stderr } = await run(
    "unshare",
    ["--user", process.execPath, ...replay("--", "touch", "ran")],
    options(),
  );
  expect(stderr).toMatch(/--isolate cannot seal this run: unshare.*not permitted.*user namespaces/);
  expect({ status, ran: existsSync(join(folder, "ran")) }).toEqual({ status: 2, ran: false });
});
