import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { origin } from "../support/origin.ts";
import { offtape } from "../support/run.ts";
import { chromiumPath, launch } from "./browser.ts";
import { folderOf } from "./files.ts";
import { call, sample, session } from "./traffic.ts";

test("--html replaces an earlier page, and never a recording or another file", async () => {
  const cwd = folderOf({ "a.json": sample, "b.db": sample }, { "notes.txt": "mine", "old.html": "<!doctype html>" });
  symlinkSync("b.db", join(cwd, "link.html"));
  const contents = () => ["a.json", "b.db", "notes.txt"].map((name) => readFileSync(join(cwd, name)));
  const before = contents();
  const write = (out) => offtape(["show", "a.json", "--html", out], { cwd });

  for (const refused of await Promise.all(["a.json", "link.html", "notes.txt"].map(write))) {
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("Name a new .html file") });
  }
  expect(contents()).toEqual(before);
  expect(await write("old.html")).toMatchObject({ status: 0, stdout: "Wrote 7 interactions to old.html\n" });
});

if (!chromiumPath) console.warn("The page was not tested in a browser: put chromium on PATH, or set CHROMIUM.");

describe.skipIf(!chromiumPath)("in Chromium", () => {
  let browser: Awaited<ReturnType<typeof launch>>;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());

  /** Opens the page of these sessions. The test fails if it logs, throws or loads anything. */
  async function open(sessions, { hash = "", ...options } = {}) {
    const cwd = folderOf({ "api.db": sessions });
    expect(await offtape(["show", "api.db", "--html", "out/api.html"], { cwd })).toMatchObject({ status: 0 });
    const page = await browser.newPage(options);
    const url = pathToFileURL(join(cwd, "out/api.html")).href;
    const events = [];
    page.on("console", (message) => events.push(message.text()));
    page.on("pageerror", (error) => events.push(error.message));
    page.on("request", (request) => request.url().startsWith(url) || events.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(events).toEqual([]);
    });
    await page.goto(url + hash);
    const texts = (selector) => page.locator(selector).allTextContents();
    const selected = async () => Number(await texts("[aria-selected=true] .number"));
    return { page, texts, selected, events };
  }

  test("groups calls by case, marks redactions, and is searched and walked by keyboard", async () => {
    const { page, texts, selected } = await open(sample, { hash: "#5" });
    expect(await texts(".case")).toEqual(["find-order3 calls", "refund-after-rate-limit2 calls", "draft-reply2 calls"]);
    expect(await texts("#request .redacted")).toEqual(["[redacted-1]", "[redacted]", "[redacted]"]);
    const [first, stream] = await Promise.all(
      [1, 6].map((number) => page.locator(`#call-${number} .bar`).boundingBox()),
    );
    expect(stream.x).toBeGreaterThan(first.x + first.width);
    expect(stream.width / first.width).toBeCloseTo(1130 / 184, 1);

    for (const [key, number] of Object.entries({ Home: 1, ArrowDown: 2, j: 3, End: 7, k: 6 })) {
      await page.keyboard.press(key);
      expect(await selected(), key).toBe(number);
    }
    expect(await texts("#response .when b")).toEqual(["395 ms", "720 ms", "1.13 s"]);
    expect((await texts("#response li pre"))[1]).toBe('event: delta\ndata: {"text":" of €41.68"}');

    await page.keyboard.type("/FRONT desk");
    expect(await texts("#count, #response .found")).toEqual(["front", "desk", "1 of 7 interactions"]);
    await page.keyboard.press("Enter");
    await page.keyboard.press("Enter");
    expect(await page.evaluate("document.activeElement.id")).toBe("response");
    await page.fill("#search", "(nowhere");
    expect([await page.isVisible("#nothing"), await page.isVisible("#detail")]).toEqual([true, false]);

    await page.fill("#search", "");
    await page.selectOption("#case", "refund-after-rate-limit");
    expect(await texts("#calls .number")).toEqual(["4", "5"]);
    await page.click("#failures");
    expect(await texts("#calls .status")).toEqual(["429"]);
  });

  test("keeps recorded text as text, and its policy would stop a load if it did not", async () => {
    const server = await origin(() => ({}));
    const markup = `</script><img onerror="console.log('ran')" src="${server.url}"><!-- script --><!--<script>$&`;
    const headers = [[markup, markup]];
    const frames = [{ from: "server", kind: "text", data: Buffer.from(`${markup}\u202e`), atMs: 1 }];
    const interaction = call("GET https://api.test/</script><img/onerror>", {
      ...{ caseId: markup, sent: { markup }, headers, body: markup, frames },
    });
    const { page, texts, events } = await open(session([interaction], { id: markup }));

    expect(await texts("#response :is(dt, dd, pre)")).toEqual([markup, markup, markup, `${markup}U+202e`]);
    expect(JSON.parse((await texts("#request pre"))[0])).toEqual({ markup });
    expect(await page.locator("img").count()).toBe(0);
    expect(events).toEqual([]);

    expect(await page.evaluate((url) => fetch(url, { mode: "no-cors" }).catch(() => "refused"), server.url)).toBe(
      "refused",
    );
    await expect.poll(() => events.join()).toContain("Content Security Policy");
    expect(server.connections()).toBe(0);
    page.removeAllListeners("console");
    events.length = 0;
  });

  test("shows errors, frames, trailers, pictures, long bodies and other sessions", async () => {
    const gif = Buffer.from("R0lGODlhAQABAIAAAP///wAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==", "base64");
    const frames = Array.from({ length: 201 }, (_, atMs) => ({
      from: "client",
      kind: "text",
      data: Buffer.from("hi"),
      atMs,
    }));
    const many = Array.from({ length: 12 }, (_, index) => [`x-${index}`, `value-${index}`]);
    const odd = [
      call("GET https://gone.test/", { kind: "error", code: "ENOTFOUND", message: "no such host", atMs: 3 }),
      call("GET wss://live.test/", { status: 101, frames, trailers: [["grpc-status", "0"]] }),
      call("GET https://img.test/a.gif", { headers: [["content-type", "image/gif"], ...many], body: gif }),
      call("GET https://big.test/", { body: `a${"é\n".repeat(700_000)}` }),
    ];
    const { page, texts } = await open([sample, session(odd, { id: "odd", status: "failed" })]);
    await page.selectOption("#session", "odd");
    expect(await texts("#about, .note")).toEqual([
      "Session odd, recorded 2026-03-14 09:26 UTC, from a failed run",
      "Failed with ENOTFOUND: no such host",
    ]);

    await page.click("#call-2");
    expect(await texts("#response dt")).toEqual(["grpc-status"]);
    await page.click("text=Show more (1 left)");
    expect(await page.locator("#response li").count()).toBe(201);

    await page.click("#call-3");
    await expect.poll(() => page.locator("img").evaluate((image) => image.naturalWidth)).toBe(1);
    expect(await page.isVisible("text=value-11")).toBe(false);
    await page.fill("#search", "value-11");
    expect(await page.isVisible("text=value-11")).toBe(true);

    await page.fill("#search", "big.test");
    expect(await texts("#response :is(.note, button)")).toEqual([
      expect.stringContaining("only the start of this body"),
      "Show all 1,333,333 characters",
    ]);
  });

  test("passes an accessibility audit in light and dark, and fits a phone", async () => {
    const { page } = await open(sample, { hash: "#5", colorScheme: "dark" });
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    await page.evaluate(axe.source);
    const violations = () =>
      page.evaluate(
        "axe.run().then(({ violations }) => violations.flatMap((v) => v.nodes.map((n) => [v.id, n.html])))",
      );
    await page.fill("#search", "refund");
    expect([await background(), await violations()]).toEqual(["rgb(20, 23, 28)", []]);

    await page.click("#dark");
    await page.setViewportSize({ width: 320, height: 640 });
    expect([await background(), await violations()]).toEqual(["rgb(255, 255, 255)", []]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);
  });

  test("draws only what is in sight of 10,000 interactions, and reaches them all", async () => {
    const calls = Array.from({ length: 10_000 }, (_, index) =>
      call(`GET https://api.test/${index}`, {
        caseId: `case-${index % 50}`,
        startMs: index,
        body: { id: `i${index}i` },
      }),
    );
    const { page, texts, selected } = await open(session(calls));
    await page.keyboard.press("End");
    expect(await selected()).toBe(10_000);
    expect(await page.locator("*").count()).toBeLessThan(600);

    await page.locator("#calls").evaluate((list) => list.scrollTo(0, 28 * 201 * 25));
    await expect.poll(() => texts(".case")).toEqual(["case-25200 calls"]);
    await page.fill("#search", "i7777i");
    expect(await selected()).toBe(7778);
  });
});
