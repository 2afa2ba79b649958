import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { run, scratch } from "../support/run.ts";
import { fixture, printed, wrapped } from "./harness.ts";
import { startServers } from "./servers.ts";

const cleanups = [];
let servers: Awaited<ReturnType<typeof startServers>>;
let command: string[];
let unwrapped: object;

beforeAll(async () => {
  servers = await startServers((cleanup) => cleanups.push(cleanup));
  command = [process.execPath, fixture("scenarios.mjs"), fixture("connections.mjs"), JSON.stringify(servers.setup)];
  unwrapped = printed(await run(command[0], command.slice(1)));
});
afterAll(() => Promise.all(cleanups.map((cleanup) => cleanup())));

test("the scenarios do what their names say", () => {
  expect(unwrapped).toEqual({
    aborts: ["before", "TimeoutError", "after"],
    bodyOnContinue: "/continueasked",
    bodyOnSecureConnect: [true, true, "/latelate"],
    chunksThenReset: ["abc", "ECONNRESET"],
    clientCertificate: "client.test",
    closedPortProbe: "ECONNREFUSED",
    databaseWithStartTls: ["ready", "rows"],
    gotOverHttp2: ["2.0", "/got"],
    grpcCalls: ["ping pong", "ping pong"],
    http2Session: ["h2", true, "/h2"],
    idleTimeout: true,
    largeBodies: expect.stringMatching(/^[\da-f]{40}$/),
    oneAgentForAllowedAndTaped: ["localhost", "/real", "/turn", "/turn", "/turn"],
    ownIdentityCheck: ["/pinned", "PIN"],
    ownLookup: ["/lookup", "private address"],
    ownServer: "/behind-app",
    privateAuthority: "/ca",
    proxyAgents: ["/agent", "/undici", "/undici"],
    refusedCall: "ECONNREFUSED",
    unknownAuthority: expect.stringMatching(/SELF_SIGNED|UNABLE_TO_VERIFY/),
    verificationOff: "/off",
    verificationOffByVariable: "/variable",
    webSockets: ["hello back", "hello back"],
    wrongServername: "ERR_TLS_CERT_ALTNAME_INVALID",
  });
});

const WAYS = {
  "in a child": async (mode, path, options) => {
    const result = await wrapped(mode, path, command, options);
    expect(result.summary).toMatchObject({ misses: [], unused: [], problems: [] });
    return result;
  },
  "in process": (mode, path, options) => run(command[0], [...command.slice(1), path, mode, JSON.stringify(options)]),
};

test.for(Object.keys(WAYS))("clients behave as when unwrapped, recorded and replayed %s", async (way) => {
  const { allowed, secure, proxy, taped, setup } = servers;
  const path = join(scratch(), "tape.json");
  const options = { allowHost: `127.0.0.1:${allowed.port}`, showPaths: "*" };
  const throughProxy = proxy.connections();

  const recorded = await WAYS[way]("record", path, options);
  expect(printed(recorded)).toEqual(unwrapped);
  expect(recorded.status, recorded.stderr).toBe(0);
  expect(proxy.connections() - throughProxy).toBe(3);
  expect(secure.hits.map(({ url }) => url)).not.toContain("/never");
  const stored = readFileSync(path, "utf8");
  expect(stored).toContain(`${setup.secure}/agent`);
  for (const unwanted of [setup.allowed, setup.proxy, "/unsent", "BEGIN"]) expect(stored).not.toContain(unwanted);

  const counts = () => taped.map((server) => server.connections());
  const [before, allowedBefore] = [counts(), allowed.hits.length];
  const replayed = await WAYS[way]("replay", path, options);
  expect(printed(replayed)).toEqual(unwrapped);
  expect(replayed.status, replayed.stderr).toBe(0);
  expect(counts()).toEqual(before);
  expect(allowed.hits.length - allowedBefore).toBe(2);
});

test("an authority that only the child's NODE_EXTRA_CA_CERTS names is trusted", async () => {
  const folder = scratch({ "ca.pem": servers.setup.ca });
  const program = `fetch("${servers.setup.secure}/extra").then((response) => response.text()).then(console.log)`;
  const env = { NODE_EXTRA_CA_CERTS: join(folder, "ca.pem") };
  const recorded = await wrapped("record", join(folder, "tape.json"), [process.execPath, "-e", program], { env });
  expect(recorded).toMatchObject({ stdout: "/extra\n", summary: { interactionCount: 1 } });
});
