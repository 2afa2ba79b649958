import { crc32 } from "node:zlib";
import { expect, test } from "vitest";
import { origin } from "../support/origin.ts";
import { newKey, roundTrip, WAYS } from "./round-trip.ts";

const CURSOR = "1ueGcxLPRx1Tr/XYExHnhbYLgveDs2J/wm36Hy4vbOwM=";

const checksumOf = (body) => Buffer.from(crc32(body).toString(16).padStart(8, "0"), "hex").toString("base64");

function listing(isFirstPage) {
  const rest = isFirstPage ? `<NextContinuationToken>${CURSOR}</NextContinuationToken>` : "";
  const key = isFirstPage ? "notes/a b.txt" : "stream.txt";
  return `<ListBucketResult><Contents><Key>${key}</Key></Contents>${rest}</ListBucketResult>`;
}

test.each(WAYS)("@aws-sdk/client-s3 signs, checks checksums and presigns, with %s", async (way) => {
  const password = newKey("", 24);
  const objects = new Map([["/reports/settings.json", JSON.stringify({ user: "etl", password })]]);
  const api = await origin(({ method, url, body }, response) => {
    const { pathname, searchParams } = new URL(url, "http://s3.test");
    if (searchParams.has("list-type")) {
      response.setHeader("content-type", "application/xml");
      response.end(listing(searchParams.get("continuation-token") !== CURSOR));
    } else if (method === "PUT") {
      objects.set(pathname, body);
      response.end();
    } else {
      response.setHeader("content-type", pathname.endsWith(".json") ? "application/json" : "text/plain");
      response.setHeader("x-amz-checksum-crc32", checksumOf(objects.get(pathname))).end(objects.get(pathname));
    }
  });
  const signatures = () =>
    api.hits.map(({ url, headers }) => /Signature=(\w+)/.exec(`${url} ${headers.authorization}`)[1]);

  const { live, miss } = await roundTrip({
    program: "s3",
    way,
    api,
    keys: () => ({
      AWS_ACCESS_KEY_ID: newKey("ASIA", 16).toUpperCase(),
      AWS_SECRET_ACCESS_KEY: newKey("wJ/a+", 35),
      AWS_SESSION_TOKEN: `${newKey("Fw/o+", 120)}==`,
    }),
    secrets: () => [password, ...signatures()],
    // The SDK checks this body against its checksum, which redaction has to keep true.
    replayed: (live) => ({ ...live, settings: { user: "etl", password: expect.stringMatching(/^\[redacted/) } }),
  });

  expect(live).toEqual({
    listed: ["notes/a b.txt", "stream.txt"],
    note: "first note",
    presigned: "first note",
    settings: { user: "etl", password },
  });
  const uploads = api.hits.filter(({ url }) => url.startsWith("/reports/stream.txt"));
  expect(uploads.map(({ headers }) => headers["content-encoding"])).toEqual(["aws-chunked", "aws-chunked"]);
  expect(String(uploads[1].body)).toBe(String(uploads[0].body));
  expect(miss).toMatch(/first note.*9999/s);
});
