import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const onPath = (name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));

/** `CHROMIUM` names the browser. When it is set, a missing browser fails the tests instead of skipping them. */
export const chromiumPath =
  process.env.CHROMIUM || ["chromium", "chromium-browser", "google-chrome"].flatMap(onPath).find(existsSync);

/** A browser that can look up no name, so that neither it nor a page reaches past loopback. */
export const launch = () =>
  chromium.launch({
    executablePath: chromiumPath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
