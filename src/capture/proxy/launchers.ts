import { headerValue } from "../../interaction/headers.ts";
import type { HttpRequest } from "../../interaction/types.ts";

type RequestHead = Pick<HttpRequest, "method" | "headers">;

/** How to tell a launcher's own download from a call that the program makes, perhaps to the same host. */
interface Launcher {
  readonly userAgent: RegExp;
  /** Matched against the command lines of the client, its parent and so on, one a line. Only Linux shows them. */
  readonly processes?: RegExp;
  readonly also?: (request: RequestHead) => boolean;
}

const LAUNCHERS: Readonly<Record<string, Launcher>> = {
  "uvx, uv run": { userAgent: /^uv\/(?!.*"subcommand":\["(?!uvx"|run"|tool"))/ },
  "pipx run": { userAgent: /^(pip|uv)\//, processes: /^.*\n.*\bpipx run / },
  "go run": { userAgent: /^Go/, processes: /^go (run|test|build|tool) / },
  bunx: { userAgent: /^Bun\//, processes: /^bunx? (add|install) .*\nbun(x| x) / },
  // Deno loads modules in the program's own process, but its fetch always sends Accept-Language.
  deno: {
    userAgent: /^Deno\//,
    also: ({ method, headers }) =>
      method === "GET" &&
      headerValue(headers, "upgrade") === undefined &&
      headerValue(headers, "accept-language") === undefined &&
      /^gzip(,br)?$/.test(headerValue(headers, "accept-encoding") ?? ""),
  },
  // The look-ahead leaves out `uv run git ...`, where git is the program.
  "git, for one of these": { userAgent: /^git\//, processes: /^(git\b.*\n)+(uvx?|go) (?!(.* )?git )/ },
};

const ROWS = Object.values(LAUNCHERS);

export function isLauncherDownload(request: RequestHead, commandLines: () => string): boolean {
  const agent = headerValue(request.headers, "user-agent") ?? "";
  return ROWS.some(
    ({ userAgent, processes, also }) =>
      userAgent.test(agent) && (also?.(request) ?? true) && (processes?.test(commandLines()) ?? true),
  );
}
