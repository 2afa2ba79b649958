import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apis, call, freePort, project, server } from "./runner.ts";

const weather = (city) => call(city, "get_weather", { city }, [{ type: "equals", path: "city", expected: city }]);
const order = (amount) => call("order", "create_order", { item: "tea", amount });
const record = ["--record-session", "s.db"];
const replay = ["--session", "s.db"];

test("a recording replays with no call to the API, and nothing else passes for it", async () => {
  const api = await apis();
  const { json, text, rewrite, cwd } = project([weather("Seoul"), order(1200), weather("Oslo")], api.config);
  const env = { START_CALL: "https://api.pay.test/config" };
  expect(await json(record, { env })).toMatchObject({ status: 0, session: { interactionCount: 4 } });
  expect(await json(replay, { env })).toMatchObject({ status: 0, session: { consumedCount: 4 } });

  const early = await json(replay, { env: { START_CALL: "https://api.pay.test/other" } });
  expect(early).toMatchObject({ status: 1, totals: { passed: 3 }, session: { misses: [{ method: "GET" }] } });

  // The tool does not look at the charge's answer, so only offtape can notice.
  rewrite([weather("Seoul"), order(9999), weather("Oslo")]);
  const changed = await text([...replay, "--bail"], { env });
  expect(changed.stdout).toMatch(/✓ Seoul.*✗ order.*body\.amount: recorded 1200, now 9999.*- Oslo.*--bail/s);
  expect(changed.stdout.match(/miss: POST/g)).toHaveLength(1);
  expect(changed.stdout).not.toContain("(case Oslo)");
  expect(changed.status).toBe(1);

  rewrite([weather("Seoul"), order(1200)]);
  const unused = await json(replay, { env });
  expect(unused).toMatchObject({ status: 1, totals: { passed: 2 }, session: { unused: [{ caseId: "Oslo" }] } });
  expect(api.hits).toHaveLength(4);

  rewrite([weather("Atlantis")]);
  expect(await json(record)).toMatchObject({ status: 1, session: { savedTo: "s.failed.db" } });
  expect(existsSync(join(cwd, "s.failed.db"))).toBe(true);
});

test("a selection replays and re-records its own cases, and --drift sees a changed API", async () => {
  let tempC = 21;
  const api = await apis(({ url }) => ({ city: url.match(/city=(\w+)/)[1], tempC }));
  const { json, read } = project([weather("Seoul"), weather("Oslo")], api.config);
  await json(["--record-session", "s.json"]);
  const shard = await json(["--session", "s.json", "--shard", "2/2"]);
  expect([shard.status, shard.statuses]).toEqual([0, { Oslo: "passed" }]);

  tempC = 30;
  expect(await json(["--record-session", "s.json", "--case", "Oslo"])).toMatchObject({ status: 0 });
  expect(read("s.json").match(/tempC\\?": ?\d+/g)).toEqual([
    expect.stringContaining("21"),
    expect.stringContaining("30"),
  ]);

  tempC = "warm";
  const drifted = await json(["--drift", "s.json"]);
  expect(drifted).toMatchObject({ status: 1, totals: { passed: 2 } });
  expect(drifted.session.drift[0].field).toContain("tempC");
});

test("an HTTP server that offtape starts is recorded and replayed", async () => {
  const api = await apis();
  const { json } = project([weather("Seoul")], api.config);
  for (const flags of [record, replay]) {
    const port = String(await freePort());
    const report = await json([...flags, "--url", `http://127.0.0.1:${port}/mcp`], {
      command: [...server, "--port", port],
    });
    expect(report).toMatchObject({ status: 0, session: { interactionCount: 1 } });
  }
  expect(api.hits).toHaveLength(1);
});

test("a snapshot taken with real secrets holds none, and passes in a replay without them", async () => {
  const [token, key] = ["Zk3/9qLx+72mWvB0a1=", "pQ84nd71KsLz0Xw5"];
  const claims = ['{"alg":"HS256"}', '{"sub":"ann"}', "signed-by-nobody"].map((part) =>
    Buffer.from(part).toString("base64url"),
  );
  const api = await apis(() => ({ access_token: token, id_token: claims.join("."), password: 48213377, plan: "free" }));
  const { json, read } = project([call("login", "login", {}, [{ type: "snapshot" }])], api.config);
  expect(await json(record, { env: { PAY_API_KEY: key } })).toMatchObject({ status: 0 });
  const snapshot = read("suite.snap.json");
  expect(snapshot).toContain('"plan": "free"');
  for (const secret of [token, encodeURIComponent(token), key, claims[2], "48213377"])
    expect(snapshot).not.toContain(secret);
  expect(await json(replay, { env: { CI: "1" } })).toMatchObject({ status: 0, by: { login: { failures: [] } } });
});
