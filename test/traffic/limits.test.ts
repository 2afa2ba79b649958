import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { offtape, scratch } from "../support/run.ts";
import { fixture, resultsOf, untilFileEnds } from "./three-ways.ts";

const finished = untilFileEnds();

/** 8 MB that decode to 8 GiB. */
const BOMB = Buffer.concat(Array(2048).fill(gzipSync(Buffer.alloc(4 * 2 ** 20))));

const api = await origin(
  ({ url }, response) => {
    if (url === "/bomb") response.writeHead(200, { "Content-Encoding": "gzip" }).end(BOMB);
    if (url === "/declared") response.writeHead(200, { "Content-Length": 2 ** 28 + 1 }).write("and so on");
    return "small";
  },
  { finished },
);
const folder = scratch({ "bomb.gz": BOMB }, finished);
const path = join(folder, "tape.json");
const settings = (only) => JSON.stringify({ url: api.url, bomb: join(folder, "bomb.gz"), only });
const record = (only) => offtape(["record", path, "--", process.execPath, fixture("limits.mjs"), settings(only)]);
expect(resultsOf(await record("small"))).toEqual({ small: 200 });
const earlier = readFileSync(path, "utf8");

test.each([
  ["a response that says it is too long", "declared"],
  ["a decompression bomb in a response", "bomb"],
  ["a decompression bomb in a request", "upload"],
])("%s is refused, and the earlier recording stays", async (_, name) => {
  const { status, stdout, stderr } = await record(name);
  expect(status).not.toBe(0);
  expect(JSON.parse(stdout)).toEqual({ [name]: "ERR_OFFTAPE_LIMIT" });
  expect(stderr).toMatch(/127\.0\.0\.1:\d+: a body is larger than 256 MiB/);
  expect(readFileSync(path, "utf8")).toBe(earlier);
  expect(api.hits.map(({ url }) => url)).not.toContain("/upload");
});
