import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { cli, run, scratch } from "../support/run.ts";

const programPath = (name) => join(import.meta.dirname, "programs", `${name}.mjs`);

/** Each gives the arguments for node that record or replay a program. Between them they use both stores. */
const WRAPPERS = {
  "the command line": (mode) => [cli, mode, "session.db", "--", process.execPath],
  withCassette: (mode) => [programPath("in-cassette"), mode, "session.json"],
};
export const WAYS = Object.keys(WRAPPERS);

/** A key in a vendor's form, made at run time so that none stands in the repository. */
export const newKey = (prefix, length = 40) => prefix + randomBytes(length).toString("hex").slice(0, length);

/** Keeps every SDK away from the developer's own accounts, and from the cloud's metadata service. */
export function bareEnvironment(home) {
  const own = Object.keys(process.env).filter((name) => /^(AWS|OPENAI|ANTHROPIC|STRIPE|GITHUB|GRPC|XDG)_/.test(name));
  return { ...Object.fromEntries(own.map((name) => [name, undefined])), HOME: home, AWS_EC2_METADATA_DISABLED: "true" };
}

/** Fails if any file in `folder`, or any of `texts`, holds one of the secrets in a common spelling. */
export function expectNoSecret(secrets, folder, texts = []) {
  const written = [...readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1")), ...texts];
  for (const secret of secrets) {
    const spellings = [secret, encodeURIComponent(secret), btoa(secret).slice(0, -4)];
    expect(spellings.filter((spelling) => written.some((text) => text.includes(spelling)))).toEqual([]);
  }
}

/**
 * Runs programs/NAME.mjs against `api` without offtape, then records it, then replays it with other keys and with
 * none. `keys()` makes a fresh set of variables. `replayed(live)` says what redaction changes in the program's output.
 */
export async function roundTrip({ program, way, api, keys, secrets = () => [], replayed = (live) => live }) {
  const cwd = scratch();
  const node = (wrapper, variables, ...args) =>
    run(process.execPath, [...wrapper, programPath(program), api.url, ...args], {
      cwd,
      env: { ...bareEnvironment(cwd), ...variables },
    });
  const wrapped = (mode, ...rest) => node(WRAPPERS[way](mode), ...rest);
  const outputOf = ({ status, stdout, stderr }) => {
    expect(status, stderr).toBe(0);
    return JSON.parse(stdout);
  };

  const recordingKeys = keys();
  const live = outputOf(await node([], recordingKeys));
  const recording = await wrapped("record", recordingKeys);
  expect(outputOf(recording)).toEqual(live);
  expectNoSecret([...Object.values(recordingKeys), ...secrets()], cwd, [recording.stderr]);

  const connections = api.connections();
  expect(connections).toBeGreaterThanOrEqual(2);
  expect(outputOf(await wrapped("replay", keys())), "with another key").toEqual(replayed(live));
  expect(outputOf(await wrapped("replay", {})), "with no key").toEqual(replayed(live));

  // Each program puts its second argument into one request.
  const changed = await wrapped("replay", recordingKeys, "9999");
  expect(changed.status, changed.stderr).toBe(1);
  expectNoSecret(Object.values(recordingKeys), cwd, [changed.stderr]);
  expect(api.connections()).toBe(connections);
  return { live, miss: changed.stderr };
}
