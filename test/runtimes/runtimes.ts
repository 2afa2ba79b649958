import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { connect } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { authority } from "../support/certificates.ts";
import { listen, origin } from "../support/origin.ts";
import { offtape, scratch } from "../support/run.ts";

const home =
  process.env.OFFTAPE_RUNTIMES ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "offtape-runtimes");

/** Where .ci/install-runtimes puts each program. */
export const RUNTIMES = {
  "python-3.11": join(home, "python-3.11/bin/python"),
  "python-3.14": join(home, "python-3.14/bin/python"),
  pipx: join(home, "python-3.14/bin/pipx"),
  ...Object.fromEntries(
    ["curl", "go", "bun", "bunx", "deno", "uv", "uvx"].map((name) => [name, join(home, "tools/bin", name)]),
  ),
};

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);

/** Skips the test, saying why. Where every runtime is meant to be, as in CI, it fails instead. */
function unavailable({ skip, task }, why) {
  if (process.env.REQUIRE_RUNTIMES) throw new Error(why);
  process.stderr.write(`Skipped "${task.name}": ${why}\n`);
  skip(why);
}

/** The path of a runtime that this test cannot do without. */
export function need(context, name) {
  if (!existsSync(RUNTIMES[name])) unavailable(context, `${name} is missing; .ci/install-runtimes installs it`);
  return RUNTIMES[name];
}

export function needNamespaces(context) {
  const { status } = spawnSync("unshare", ["--map-root-user", "--net", "true"]);
  if (status !== 0) unavailable(context, "this system allows no network namespaces");
}

/** As on a machine with no authorities of its own, and with no tool checking for updates. */
export const quiet = {
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (/CERT|CA_?(BUNDLE|INFO)|SSL/.test(name) ? [[name]] : [])),
  ),
  DENO_NO_UPDATE_CHECK: "1",
  DO_NOT_TRACK: "1",
  GOTOOLCHAIN: "local",
  GOCACHE: join(home, "go-build"),
  CGO_ENABLED: "0",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  UV_PYTHON_DOWNLOADS: "never",
};

/**
 * An HTTPS origin that stands in for `https://api.test`, and a folder with `files` and the origin's `ca.pem`.
 * `wrap(mode, command, { flags, env })` runs offtape there.
 */
export async function stage(handle, { files = {}, finished, tls = {} } = {}) {
  const ca = await authority();
  const identity = await ca.server(["localhost", "127.0.0.1", "api.test", "registry.test"]);
  const create = (listener) => createSecureServer({ ...identity, allowHTTP1: true, ca: ca.ca, ...tls }, listener);
  const respond = (hit, response) => {
    const value = handle(hit, response);
    if (value === undefined) return;
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(value));
  };
  const api = await origin(respond, { create, scheme: "https", finished });
  const folder = scratch({ ...files, "ca.pem": ca.ca }, finished);
  const standIn = ["--upstream", `https://api.test=${api.url}`];
  const options = (env) => ({ cwd: folder, env: { ...quiet, SSL_CERT_FILE: join(folder, "ca.pem"), ...env } });
  const wrap = (mode, command, { flags = standIn, env, file = "tape.json", input } = {}) =>
    offtape([mode, file, ...flags, "--", ...command], { ...options(env), input });
  return { api, ca, folder, standIn, options, wrap };
}

/** A proxy such as a company has. Whatever it is asked for, it connects to `port` on loopback. */
export async function corporateProxy(port) {
  const tunnels = [];
  const server = createServer().on("connect", ({ url, headers }, client) => {
    tunnels.push([url, headers["proxy-authorization"]]);
    const upstream = connect(port, "127.0.0.1").on("error", () => client.destroy());
    client.on("error", () => upstream.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(upstream).pipe(client);
  });
  return { ...(await listen(server)), tunnels };
}
