// Takes docs/viewer.png again. Build first, then: npx tsx scripts/viewer-picture.mts
// To make it small: pngquant --force --nofs --strip --output docs/viewer.png 128 docs/viewer.png
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { openStore } from "../src/store/open.ts";
import { launch } from "../test/view/browser.ts";
import { sample } from "../test/view/traffic.ts";

const folder = mkdtempSync(join(tmpdir(), "offtape-picture-"));
const [path, html] = [join(folder, "support-agent.json"), join(folder, "page.html")];
const store = openStore({ path });
store.claim(sample.id).write(sample);
store.close();
execFileSync(process.execPath, ["dist/cli.js", "show", path, "--html", html]);

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1180, height: 776 } });
await page.goto(`${pathToFileURL(html)}#5`);
await page.screenshot({ path: "docs/viewer.png" });
await browser.close();
rmSync(folder, { recursive: true });
