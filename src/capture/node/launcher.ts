// A launcher's own downloads are not the program's traffic. The program that it starts is captured as usual.
import type { DoorAddress, Link } from "./link.ts";
import { builtin } from "./platform.ts";

/** Each launcher's real file, with the commands in which it only launches. `npm publish` is a program like any other. */
const LAUNCHERS: readonly (readonly [file: RegExp, command?: RegExp])[] = [
  [/\/npm\/bin\/npx-cli\.js$/],
  [/\/npm\/bin\/npm-cli\.js$/, /^(exec|x|run|run-script|test|t|start|create|init)$/],
  [/\/pnpm\/.*\/pnpx\.[cm]?js$/],
  [/\/pnpm\/.*\/pnpm\.[cm]?js$/, /^(dlx|exec|run|test|t|start|create)$/],
  [/\/yarn(-[\w.-]+)?\.c?js$/, /^(dlx|exec|run|test|start|create)$/],
  [/\/corepack\/dist\/\w+\.js$/],
];

export function isLauncher([, script = "", ...args]: readonly string[]): boolean {
  if (!/(np[mx]|yarn|corepack)[^\\/]*$/.test(script)) return false;
  const { existsSync, realpathSync } = builtin("node:fs");
  const path = existsSync(script) ? realpathSync(script).replaceAll("\\", "/") : "";
  const words = args.filter((arg) => !arg.startsWith("-"));
  // A flag's value may come first: `npm --prefix app test`.
  const commands = words.slice(0, args[0]?.startsWith("-") ? 2 : 1);
  return LAUNCHERS.some(
    ([file, command]) => file.test(path) && (!command || commands.some((word) => command.test(word))),
  );
}

/** Gives this process back the proxy and the authorities that it had before the runs. Its children rejoin them. */
export function restoreVariables(doors: readonly DoorAddress[]): void {
  for (const [name, value] of doors.flatMap(({ replaced }) => Object.entries(replaced))) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }
}

/** `link`, letting everything through. */
export function asLauncher(link: Link): Link {
  return {
    clockOffsetMs: 0,
    policy: { live: true, allowHost: [{ host: "*" }], upstream: [], addresses: {}, clockOffsetMs: 0 },
    passes(host) {
      link.tell({ kind: "launcher", host });
      return true;
    },
    tell: (event) => link.tell(event),
    connect: (destination, client) => link.connect(destination, client),
    offer: () => undefined,
    invite: () => link.invite(),
  };
}
