import { brotliCompressSync, constants, deflateRawSync, deflateSync, gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { undoCodings } from "../../src/interaction/codings.ts";
import { random } from "../redact/support.ts";

const text = JSON.stringify({ token: random("token"), more: random("more", 400) });

test.each([
  ["br", brotliCompressSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
])("%s that lacks its end, or has more after it, is decoded so that its secrets are found", (coding, pack) => {
  for (const bytes of [pack(text).subarray(0, -20), Buffer.concat([pack(text), Buffer.from("junk")])]) {
    expect(`${undoCodings(bytes, coding).body}`).toContain(random("token"));
  }
});

test("a gzip with a wrong checksum keeps its error and none of its content", () => {
  const bytes = gzipSync(text);
  bytes[bytes.length - 6] ^= 1;
  const { body } = undoCodings(bytes, "gzip");
  expect(new Set(body.subarray(2))).toEqual(new Set([0xff]));
  expect(() => gunzipSync(body)).toThrow(expect.objectContaining({ errno: constants.Z_DATA_ERROR }));
});

test.each(["gzip", "deflate", "br"])("bytes that only claim to be %s stay as they are", (coding) => {
  for (const bytes of [Buffer.from("{}\n"), Buffer.from(text), Buffer.from("\x89PNG\r\n\x1a\n", "latin1")]) {
    expect(undoCodings(bytes, coding).body).toEqual(bytes);
  }
});
