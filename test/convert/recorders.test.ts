import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { offtape, scratch } from "../support/run.ts";
import { recordWith, wrapped } from "./replay.ts";

const EVERY_BYTE = Array.from({ length: 256 }, (_, byte) => byte);
const KEY = ["live", "9f8Qz7Lm2Xc4", "Vb6Nn1Kj"].join("");

function api() {
  let polls = 0;
  return origin(({ url, body }, response) => {
    const json = { "content-type": "application/json" };
    const answers = {
      "/gzip": () => response.writeHead(200, { ...json, "content-encoding": "gzip" }).end(gzipSync('{"city":"서울"}')),
      "/br": () => response.writeHead(200, { "content-encoding": "br" }).end(brotliCompressSync("squeezed")),
      "/bytes": () => response.writeHead(200).end(Buffer.from(EVERY_BYTE)),
      "/archive": () => response.writeHead(200).end(gzipSync("not an encoding")),
      "/moved": () => response.writeHead(302, { location: "/elsewhere" }).end(),
      "/nothing": () => response.writeHead(204).end(),
      "/poll": () => response.writeHead(200, json).end(`["${polls++ ? "cafe" : "beef"}"]`),
    };
    answers[url]?.();
    return { length: body.length };
  });
}

const requestsTo = (url, key, amount = 1200) => [
  ...["gzip", "br", "bytes", "archive", "moved", "nothing", "poll", "poll"].map((path) => ({ url: `${url}/${path}` })),
  { url: `${url}/search?q=a%20b&api_key=${key}`, headers: { authorization: `Bearer ${key}` } },
  { url: `${url}/upload`, method: "PUT", headers: { "content-type": "image/png" }, bytes: EVERY_BYTE },
  {
    url: `${url}/login`,
    method: "POST",
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: `user=ann&password=${key}`,
  },
  {
    url: `${url}/refunds`,
    method: "POST",
    headers: { "content-type": "application/json" },
    body: `{"amount":${amount}}`,
  },
];

const outline = ({ answers }) => answers.map(({ status, headers, body }) => [status, headers.location, body]);

test.each([
  ["nock", "nock.json", () => "nock.json"],
  ["polly", "polly", (folder) => join("polly", readdirSync(join(folder, "polly"))[0], "recording.har")],
])("what %s records converts, loses its secrets and replays", async (recorder, target, fileIn) => {
  const [server, cwd] = [await api(), scratch()];
  const live = await recordWith(recorder, target, cwd, requestsTo(server.url, KEY));
  expect(server.hits).toHaveLength(12);
  expect(readFileSync(join(cwd, fileIn(cwd)), "utf8")).toContain(KEY);

  expect(await offtape(["convert", fileIn(cwd), "out.json"], { cwd })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Wrote 12 interactions from"),
  });
  expect(readFileSync(join(cwd, "out.json"), "utf8")).not.toContain(KEY);

  const replayed = await wrapped("replay", "out.json", cwd, requestsTo(server.url, "another-key"));
  expect(replayed.status, replayed.stderr).toBe(0);
  expect(outline(replayed)).toEqual(outline(live));
  const changed = await wrapped("replay", "out.json", cwd, requestsTo(server.url, KEY, 9999));
  expect(changed).toMatchObject({ status: 1, stderr: expect.stringContaining("body.amount") });
  expect(server.hits).toHaveLength(12);
});

test("SQLite to JSON to SQLite gives the same file, which replays the same", async () => {
  const [server, cwd] = [await api(), scratch()];
  const requests = requestsTo(server.url, KEY);
  const live = await wrapped("record", "first.db", cwd, requests);
  await offtape(["convert", "first.db", "middle.json"], { cwd });
  await offtape(["convert", "middle.json", "last.db"], { cwd });
  expect(readFileSync(join(cwd, "last.db")).equals(readFileSync(join(cwd, "first.db")))).toBe(true);
  expect(await wrapped("replay", "last.db", cwd, requests)).toMatchObject({ status: 0, answers: live.answers });
  expect(server.hits).toHaveLength(12);
});
