// Replay over HTTPS through the proxy door, beside mitmproxy's server replay of the same recording.
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { cli, folder, inTurn, node, origin, printTable, times, whole } from "./measure.mjs";
import { WORKLOADS } from "./workloads.mjs";

const home =
  process.env.OFFTAPE_RUNTIMES ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "offtape-runtimes");
const python = join(home, "python-3.14/bin/python");
const mitmdump = join(home, "mitmproxy/bin/mitmdump");

const WORK = [
  { title: "curl, one HTTP/2 connection, 1 KB", client: "curl", workload: "small", calls: 1000 },
  { title: "requests, one connection, 1 KB", client: "requests", workload: "small", calls: 1000 },
  { title: "urllib, a connection a call, 1 KB", client: "urllib", workload: "small", calls: 200 },
  { title: "requests, one connection, 1 MB", client: "requests", workload: "large", calls: 50 },
];

async function throughMitmproxy(har, command) {
  const confdir = join(folder, "mitmproxy");
  // Without these it would dial the real host, to copy its certificate or to pass on a miss.
  const offline = ["connection_strategy=lazy", "upstream_cert=false", "server_replay_extra=kill"];
  const settings = [...offline, `confdir=${confdir}`, "flow_detail=0"].flatMap((setting) => ["--set", setting]);
  const server = spawn(mitmdump, ["--listen-host", "127.0.0.1", "-p", "0", "-S", har, ...settings], {
    env: { ...process.env, PYTHONUNBUFFERED: "1" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const address = await new Promise((resolve, reject) => {
      server.on("exit", () => reject(new Error("mitmdump ended before it listened.")));
      createInterface(server.stdout).on(
        "line",
        (line) => /listening at/.test(line) && resolve(/127[\d.:]+\d/.exec(line)[0]),
      );
    });
    const ca = join(confdir, "mitmproxy-ca-cert.pem");
    const trust = { SSL_CERT_FILE: ca, REQUESTS_CA_BUNDLE: ca, CURL_CA_BUNDLE: ca };
    const env = { ...process.env, ...trust, https_proxy: `http://${address}`, no_proxy: "", PROXY_PID: server.pid };
    return await promisify(execFile)(command[0], command.slice(1), { env });
  } finally {
    if (server.kill()) await once(server, "exit");
  }
}

async function compare({ title, client, workload, calls }, index) {
  const url = `https://api.test/${workload}/items/`;
  const command = [python, join(import.meta.dirname, "proxy-client.py"), client, url, `${calls}`];
  const [file, har] = ["db", "har"].map((extension) => join(folder, `proxy-${index}.${extension}`));
  await node(
    cli,
    "record",
    file,
    "--show-paths",
    "*",
    "--upstream",
    `https://api.test=${origin.url}`,
    "--",
    ...command,
  );
  await node(cli, "convert", file, har);

  const expected = createHash("sha256");
  for (let n = 0; n < calls; n++) expected.update(WORKLOADS[workload].answer(n).join(""));
  const digest = expected.digest("hex");
  const { hits } = origin;
  const checked = (run) => async () => {
    const result = JSON.parse((await run()).stdout);
    if (result.digest !== digest || origin.hits !== hits) throw new Error(`${title}: the answers were not replayed.`);
    return { us: (result.ms * 1000) / calls, cpu: (result.cpuMs * 1000) / calls };
  };
  const { offtape, mitmproxy } = await inTurn({
    offtape: checked(() => node(cli, "replay", file, "--", ...command)),
    mitmproxy: checked(() => throughMitmproxy(har, command)),
  });
  const pair = (key) => [whole(offtape[key]), `${whole(mitmproxy[key])} (${times(mitmproxy[key] / offtape[key])})`];
  return [title, ...pair("us"), ...pair("cpu")];
}

export async function proxy() {
  if (![python, mitmdump].every(existsSync)) {
    console.log("\nSkipped the proxy: run `.ci/install-runtimes python-3.14 mitmproxy` first.");
    return;
  }
  const rows = [];
  for (const [index, work] of WORK.entries()) rows.push(await compare(work, index));
  printTable(
    "Replay through the proxy",
    ["µs a call", "offtape", "mitmproxy", "offtape's CPU", "mitmproxy's CPU"],
    rows,
  );
}
