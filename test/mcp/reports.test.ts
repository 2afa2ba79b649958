import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { call, project, server } from "./runner.ts";

const differs = [{ type: "equals", expected: "other" }];

/** The elements of a document that a strict parser accepts. */
function elementsOf(xml) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => elements.push({ tag: name, ...attributes }));
  parser.write(xml).close();
  return elements;
}

test("the terminal shows expected against actual, and the tools that no case calls", async () => {
  const { text } = project([
    call("ok", "echo", {}, [], { name: "Echoes" }),
    call("warm", "echo", { days: [{ tempC: 19 }] }, [{ type: "equals", path: "days.0.tempC", expected: 21 }]),
  ]);
  const [piped, coloured] = await Promise.all([text(), text([], { env: { FORCE_COLOR: "1" } })]);
  expect(
    piped.stdout.replace(/\d+ ms/g, "N ms").replace(/get_order, raw.*/, "get_order, ..."),
  ).toBe(`✓ Echoes (ok, N ms)
✗ warm (N ms)
    equals at days.0.tempC: The values differ.
      expected: 21
      actual:   19

18 tools that no case calls: get_weather, create_order, get_order, ...
FAIL suite.json: 1 passed, 1 failed (N ms)
`);
  expect(coloured.stdout).toContain("\u001b[31m✗");
});

test("whatever a tool returns stays text in XML, annotations and the terminal", async () => {
  const bytes = Array.from({ length: 160 }, (_, code) => String.fromCharCode(code)).join("");
  const hostile = `\n::error::forged ##[error] ]]><a b="\ud800\uffff\u202e${bytes}`;
  const { text, read } = project([
    call("fine", "echo"),
    call("body", "echo", { text: hostile }, differs, { name: `a,b: ${hostile}` }),
    call("key", "echo", { [hostile]: 1 }, [{ type: "equals", expected: {} }]),
    call("stderr", "log", { line: hostile }),
    call("dies", "crash"),
    call("left", "echo"),
  ]);
  const { stdout } = await text(["--junit", "out/junit.xml"], {
    env: { GITHUB_ACTIONS: "true", GITHUB_WORKSPACE: undefined },
  });
  const elements = elementsOf(read("out/junit.xml"));
  expect(elements[1]).toMatchObject({ tag: "testsuite", tests: "6", failures: "4", errors: "0", skipped: "1" });
  expect(elements.filter(({ tag }) => tag === "failure").map(({ type }) => type)).toEqual([
    "equals",
    "equals",
    "operation",
    "server",
  ]);
  expect(stdout).not.toMatch(/[^\P{Cc}\t\n]|\u202e/u);

  const commands = stdout.split("\n").filter((line) => /^\s*::|##\[/.test(line));
  const line = read("suite.json").split("\n").indexOf('      "id": "body",');
  expect(commands).toHaveLength(4);
  expect(commands[0]).toMatch(new RegExp(`^::error file=suite.json,line=${line},title=a%2Cb%3A %0A%3A%3Aerror`));
});

test("a run that fails outside its cases fails in JUnit too", async () => {
  const { text, read } = project([call("a", "echo")]);
  await text(["--junit", "junit.xml"], { env: { QUIRK: "crash" } });
  expect(elementsOf(read("junit.xml")).at(-1)).toMatchObject({
    tag: "error",
    message: expect.stringContaining("status 3"),
  });
});

test("no report or snapshot holds a secret, or the start of one that was cut", async () => {
  const [variable, dotenv, input, handed, flag] = ["Ev", "Do", "In", "Ha", "Fl"].map(
    (start) => `${start}7Qk2x9Lm4Zp8Wn3Rt`,
  );
  const { text, read } = project(
    [
      call("variable", "env", { name: "SHOP_TOKEN" }, [{ type: "snapshot" }]),
      call("dotenv", "file", { path: "copy" }, differs),
      call("cut value", "echo", { text: `${"x ".repeat(295)}${variable}` }, differs),
      call("cut log", "log", { line: "x ".repeat(196), name: "SHOP_TOKEN" }),
      call("input", "refuse", { password: input, message: `${input} is wrong` }),
      call("by name", "echo", { text: '{"a":{"password":"tiny"}}' }, [
        { type: "equals", path: "a.password", expected: "x" },
      ]),
      call("early", "echo", { text: `Soon ${handed}` }, [{ type: "snapshot" }]),
      call("handed", "echo", { text: JSON.stringify({ apiKey: handed, note: `Use ${handed}` }) }, [
        { type: "equals", path: "note", expected: "" },
      ]),
      call("flag", "echo", { text: flag }, differs),
    ],
    { ".env": `DB_PASSWORD=${dotenv}\n`, copy: `It is ${dotenv}` },
  );
  const options = { env: { SHOP_TOKEN: variable, GITHUB_ACTIONS: "true" }, command: [...server, "--api-key", flag] };
  const terminal = await text(["--junit", "junit.xml"], options);
  const json = await text(["--json"], options);
  expect(JSON.parse(json.stdout).totals).toMatchObject({ passed: 2, failed: 7 });
  for (const written of [terminal.stdout, json.stdout + json.stderr, read("junit.xml"), read("suite.snap.json")]) {
    expect(written).toContain("[redacted]");
    expect(written).not.toMatch(/7Qk|tiny/);
  }
});
