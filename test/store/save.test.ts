import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sessionOf } from "../../src/interaction/recording.ts";
import { openStore } from "../../src/store/open.ts";
import { saveSession } from "../../src/store/save.ts";
import { scratch } from "../support/run.ts";
import { call, JSON_TYPE, session } from "./sessions.ts";

function using(path, use) {
  const store = openStore({ path });
  try {
    return use(store);
  } finally {
    store.close();
  }
}

const save = (path, written) => using(path, (store) => saveSession(store, store.claim(written.id), written));
const load = (path) => using(path, (store) => sessionOf(store.read("default")));

describe.each(["db", "json"])("saving to a .%s file", (extension) => {
  const good = session([call("/good")]);
  const failed = session([call("/failed")], { status: "failed" });
  const newPath = (folder = scratch()) => join(folder, `api.session.${extension}`);

  test("a failed run is kept in place until a completed one replaces it", () => {
    const path = newPath();
    for (const written of [failed, { ...failed, interactions: [call("/again")] }, good]) {
      expect(save(path, written)).toEqual({ path });
      expect(load(path)).toEqual(written);
    }
  });

  test("a failed run goes beside a good recording", () => {
    const folder = scratch();
    const beside = join(folder, `api.session.failed.${extension}`);
    save(newPath(folder), good);
    expect(save(newPath(folder), failed)).toEqual({ path: beside });
    expect([load(newPath(folder)), load(beside)]).toEqual([good, failed]);
    expect(readdirSync(folder)).toHaveLength(2);
  });

  test("an empty recording is saved, but never over one with interactions", () => {
    const path = newPath();
    expect(save(path, session([]))).toEqual({ path });
    save(path, good);
    expect(save(path, session([]))).toEqual({ problem: expect.stringContaining(`recording in ${path} was kept`) });
    expect(load(path)).toEqual(good);
  });

  test("a session over 2 GiB is refused", () => {
    const path = newPath();
    save(path, good);
    const large = call("/large", "", { response: { body: Buffer.alloc(2 ** 22) } });
    expect(() => save(path, session(Array(513).fill(large)))).toThrow(
      /not saved, because a session holds at most 2 GiB/,
    );
    expect(load(path)).toEqual(good);
  });
});

describe("recording again", () => {
  function again(before, after) {
    const path = join(scratch(), "c.json");
    save(path, session(before));
    save(path, session(after));
    return load(path).interactions;
  }

  const withHeaders = (...headers) => call("/a", "{}", { response: { headers: [JSON_TYPE, ...headers] } });
  const at = (startMs, path, body) => call(path, body, { startMs });
  const stream = (...chunks) =>
    call("/events", "abcd", { response: { headers: [], chunks: chunks.map(([size, atMs]) => ({ size, atMs })) } });

  test("an unchanged API changes one line, the date", () => {
    const run = (number) => {
      const origin = `http://127.0.0.1:4000${number}`;
      const upload = {
        method: "POST",
        headers: [["content-type", `multipart/form-data; boundary=b${number}`]],
        body: Buffer.from(`--b${number}\r\n\r\nfile\r\n--b${number}--`),
      };
      const parallel = [at(300 + number, "/x"), at(300 + number, "/y"), at(300 + number, "/z")];
      const interactions = [
        withHeaders(
          ["Date", `day ${number}`],
          ["x-request-id", `id-${number}`],
          ["set-cookie", `s=[redacted]; ${number}`],
        ),
        call("/upload", "{}", { request: upload, response: { atMs: number }, startMs: 100 }),
        call("", `{"next":"${origin}/2"}`, { request: { url: `${origin}/1` }, startMs: 200 }),
        ...(number === 1 ? parallel : parallel.toReversed()),
        { ...stream([number, 1], [4 - number, 2]), startMs: 400 },
        {
          ...at(500, "/down"),
          outcome: { kind: "error", code: "E", message: `to 127.0.0.1:4000${number}`, atMs: number },
        },
      ];
      const addresses = { "api.test": [`192.0.2.${number}`] };
      return session(interactions, { recordedAt: `2026-01-0${number}T00:00:00.000Z`, addresses });
    };
    const path = join(scratch(), "c.json");
    const [first, second] = [1, 2].map((number) => save(path, run(number)) && readFileSync(path, "utf8"));
    expect(second).toBe(first.replace("2026-01-01", "2026-01-02"));
    expect(second).not.toBe(first);
  });

  test.each([
    ["a body", [call("/a", "1")], [call("/a", "2")]],
    ["a status", [call("/a")], [call("/a", "{}", { response: { status: 404 } })]],
    ["a header", [withHeaders(["etag", "1"])], [withHeaders(["etag", "2"])]],
    ["a new cookie", [withHeaders(["set-cookie", "a=[redacted]"])], [withHeaders(["set-cookie", "b=[redacted]"])]],
    ["a volatile header that was dropped", [withHeaders(["cf-ray", "1"])], [withHeaders()]],
    ["a volatile header that is now redacted", [withHeaders(["via", "me"])], [withHeaders(["via", "[redacted]"])]],
    ["a stream that now pauses", [stream([4, 0])], [stream([2, 0], [2, 500])]],
    ["the order of calls made one by one", [at(0, "/a"), at(9, "/b")], [at(0, "/b"), at(9, "/a")]],
    ["the answers to equal requests", [at(0, "/a", "1"), at(0, "/a", "2")], [at(0, "/a", "2"), at(0, "/a", "1")]],
    [
      "a request id that the program sends back",
      [withHeaders(["x-request-id", "req-1111"]), at(9, "/logs?id=req-1111")],
      [withHeaders(["x-request-id", "req-2222"]), at(9, "/logs?id=req-2222")],
    ],
  ])("a change in %s is saved", (_, before, after) => {
    const untimed = (interactions) => interactions.map(({ request, outcome }) => [request, outcome]);
    expect(untimed(again(before, after))).toEqual(untimed(after));
  });

  test("one more of some equal requests stays behind them when parallel ones are put back in order", () => {
    const before = [at(0, "/other"), at(0, "/poll", "pending")];
    const after = [at(1, "/poll", "pending"), at(1, "/poll", "done"), at(1, "/other")];
    expect(again(before, after)).toEqual([...before, after[1]]);
  });
});
