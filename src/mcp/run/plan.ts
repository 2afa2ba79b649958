import { shellWord } from "../../engine/shell.ts";
import { OfftapeError } from "../../errors.ts";
import { inCi } from "../../input/ci.ts";
import type { Settings } from "../../options/options.ts";
import { type Target, type TargetFlags, targetOf } from "../client/target.ts";
import { type Selection, selectCases } from "../suite/selection.ts";
import { type Case, readSuite, type Suite } from "../suite/suite.ts";
import type { SnapshotMode } from "./snapshots.ts";
import type { TrafficPlan } from "./traffic.ts";

export interface TestFlags extends TargetFlags, Selection {
  readonly recordSession?: string;
  readonly session?: string;
  readonly drift?: string;
  readonly sessionId: string;
  readonly determinism?: boolean;
  readonly resetCmd?: string;
  readonly updateSnapshots?: boolean;
  readonly json?: boolean;
  readonly junit?: string;
  readonly fault?: readonly string[];
  readonly isolate?: boolean;
}

export interface TestPlan {
  readonly suite: Suite;
  readonly cases: readonly Case[];
  readonly target: Target;
  readonly snapshotMode: SnapshotMode;
  /** Absent when nothing needs to see the server's HTTP calls. */
  readonly traffic?: TrafficPlan;
}

const SESSION_FLAGS = [
  { key: "recordSession", flag: "--record-session", mode: "record" },
  { key: "session", flag: "--session", mode: "replay" },
  { key: "drift", flag: "--drift", mode: "drift" },
] as const;

function refuse(message: string): never {
  throw new OfftapeError("ERR_OFFTAPE_USAGE", message);
}

/** Reads the suite and settles what the flags ask for. Every mistake is found here, before anything starts. */
export function planTest(path: string, flags: TestFlags, command: readonly string[], settings: Settings): TestPlan {
  const suite = readSuite(path);
  const target = targetOf(flags, command);
  const cases = selectCases(suite, flags);
  const session = SESSION_FLAGS.find(({ key }) => flags[key] !== undefined);
  const mode = session?.mode ?? "live";
  const file = session && flags[session.key];

  for (const name of ["fault", "isolate"] as const) {
    if (flags[name] && mode !== "replay") refuse(`--${name} works on a replay. Add --session FILE.`);
  }
  // A config file serves every command, and only a replay can be sealed off.
  const isolate = settings.isolate && mode === "replay";
  if (isolate && target.url) refuse("--isolate would cut the server off from --url too. Test it over stdio.");

  const asserter = cases.find(({ assertions }) => assertions.some(({ type }) => type === "httpCalls"));
  const watcher = session?.flag ?? (asserter && `the httpCalls assertion of case "${asserter.id}"`);
  if (watcher && command.length === 0) {
    const reason = "offtape sees the HTTP calls only of a server that it starts itself";
    refuse(`${watcher} cannot work with only --url: ${reason}. Add -- COMMAND.`);
  }

  const server = [...(flags.url ? ["--url", flags.url] : []), "--", ...command];
  const sessionId = flags.sessionId === "default" ? [] : ["--session-id", flags.sessionId];
  const traffic: TrafficPlan = {
    mode,
    store: file === undefined ? undefined : { path: file, readOnly: mode !== "record" },
    sessionId: flags.sessionId,
    settings: { ...settings, isolate },
    recordHint: ["offtape", "test", path, "--record-session", file ?? "FILE", ...sessionId, ...server]
      .map(shellWord)
      .join(" "),
    onlyCases: cases.length < suite.cases.length ? cases.map(({ id }) => id) : undefined,
  };
  const isWatched = watcher !== undefined || (settings.upstream.length > 0 && command.length > 0);
  return { suite, cases, target, snapshotMode: snapshotModeOf(flags), traffic: isWatched ? traffic : undefined };
}

function snapshotModeOf({ drift, updateSnapshots }: TestFlags): SnapshotMode {
  // Snapshots hold the recording's values, and to --drift a changed value is no change.
  if (drift !== undefined) return "skip";
  if (updateSnapshots) return "update";
  return inCi() ? "check" : "add";
}
