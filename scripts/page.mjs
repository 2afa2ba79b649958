// Gives the files of the page that `offtape show --html` writes, as constants for the build to put into src/view/html.ts.
import { readFileSync } from "node:fs";
import { build } from "rolldown";

export async function pageConstants() {
  const { output } = await build({
    input: "src/view/page/main.ts",
    platform: "browser",
    write: false,
    output: { format: "iife", minify: true },
  });
  const files = {
    MARKUP: readFileSync("src/view/page/page.html", "utf8"),
    STYLES: readFileSync("src/view/page/page.css", "utf8"),
    SCRIPT: output[0].code,
  };
  return Object.fromEntries(
    Object.entries(files).map(([name, text]) => [`process.env.OFFTAPE_BUILD_PAGE_${name}`, JSON.stringify(text)]),
  );
}
