import { spawnSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { ServerCredentials } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { listen, origin } from "../support/origin.ts";
import { scratch } from "../support/run.ts";
import { cassetteOf, fixture, printed, wrapped } from "./harness.ts";
import { grpcServer } from "./servers.ts";

const scenarios = (name, setup = {}) => [
  process.execPath,
  fixture("scenarios.mjs"),
  fixture(name),
  JSON.stringify(setup),
];
const emptyTape = () => join(scratch({ "tape.json": cassetteOf() }), "tape.json");

test("a replay refuses TCP, TLS, UDP and DNS to other hosts, and counts each as a miss", async () => {
  const [database, allowed] = [await listen(createServer()), await listen(createServer())];
  let datagrams = 0;
  const udp = createSocket("udp4", () => datagrams++).bind(0, "127.0.0.1");
  await once(udp, "listening");
  onTestFinished(() => void udp.close());
  const setup = { port: database.port, udpPort: udp.address().port, allowedPort: allowed.port };

  const replayed = await wrapped("replay", emptyTape(), scenarios("ways-out.mjs", setup), {
    allowHost: "allowed.example.test",
  });
  const miss = "ERR_OFFTAPE_MISS";
  expect(printed(replayed)).toEqual({ tcp: miss, overTls: miss, udp: miss, query: miss, address: miss, allowed: true });
  expect(replayed.summary.misses.map(({ url }) => url.replace(/\/$/, "")).sort()).toEqual([
    "dns://_db.example.test",
    "dns://unrecorded.example.test",
    `tcp://db.example.test:${setup.port}`,
    `tls://mail.example.test:${setup.port}`,
    `udp://stats.example.test:${setup.udpPort}`,
  ]);
  expect([database.connections(), datagrams, allowed.connections()]).toEqual([0, 0, 1]);
});

test("a refusal counts even if the program exits in the next statement", async () => {
  const program = `require("net").connect({ host: "db.example.test", port: 5432, lookup() {} }); process.exit()`;
  const { status, summary } = await wrapped("replay", emptyTape(), [process.execPath, "-e", program]);
  expect({ status, ...summary }).toMatchObject({ status: 0, passed: false, misses: [{ cause: "refused" }] });
});

// With no network at all, look-ups fail at once, and the door's socket is the only way out.
const SEALED = ["unshare", "-rn"];
const canSeal = spawnSync(SEALED[0], [SEALED[1], "true"]).status === 0;

test.skipIf(!canSeal)("the program's own look-ups are recorded, and answered in a replay", async () => {
  const api = await origin(({ url }, response) => void response.end(url));
  const rpc = await grpcServer(ServerCredentials.createInsecure(), onTestFinished);
  const path = join(scratch(), "tape.json");
  const command = [...SEALED, ...scenarios("names.mjs")];
  const upstream = [`http://api.example.test=${api.url}`, `https://rpc.example.test=${rpc.url}`];

  const recorded = printed(await wrapped("record", path, command, { upstream }));
  const address = { address: "192.0.2.1", family: 4 };
  expect(recorded).toMatchObject({
    byPromise: [address],
    byCallback: address,
    byQuery: "/by-address",
    grpcByName: "ping pong",
  });

  const replayed = await wrapped("replay", path, command);
  expect(printed(replayed)).toEqual({ ...recorded, unknown: "ENOTFOUND" });
  expect(replayed.summary).toMatchObject({ passed: true, consumedCount: 2 });
  expect([api.connections(), rpc.connections()]).toEqual([1, 1]);
});
