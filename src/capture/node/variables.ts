// The environment variables through which a process joins a run.
import { delimiter, join } from "node:path";
import type { DoorAddress, Invitation, Variables } from "./link.ts";

/** Holds the addresses of the doors of every run that a process is inside, innermost first. */
export const DOORS = "OFFTAPE_DOORS";

export const PRELOAD: string = join(__dirname, "preload.js");

/** As `NODE_OPTIONS` quotes it. */
export const REQUIRE_PRELOAD: string = `--require "${PRELOAD.replace(/["\\]/g, "\\$&")}"`;

/** Holds `REQUIRE_PRELOAD`, for shell scripts that set their own `NODE_OPTIONS`. */
export const PRELOAD_FLAG = "OFFTAPE_PRELOAD";

/** Python finds its start-up hook here. The variable holds it, for shell scripts that set their own `PYTHONPATH`. */
export const PYTHON_HOOK_FOLDER: string = join(__dirname, "python");
export const PYTHON_HOOK = "OFFTAPE_PYTHON_HOOK";

export function doorsIn(variables: Variables): DoorAddress[] {
  return JSON.parse(variables[DOORS] || "[]");
}

/** The invitation that a process with these variables was given to `door`. */
export function invitationIn(variables: Variables, door: DoorAddress): Invitation {
  return { door, variables: Object.fromEntries(Object.keys(door.replaced).map((name) => [name, variables[name]])) };
}

/** A search path keeps the child's own entries, behind the run's. */
function merged(name: string, own: string | undefined, given: string): string {
  if (!own || name !== "PYTHONPATH") return given;
  const [first = ""] = given.split(delimiter);
  return own.split(delimiter).includes(first) ? own : first + delimiter + own;
}

/** The variables to lay over `own` so that a child joins these runs, innermost first, as well as any that `own` names. */
export function joiningVariables(own: Variables, invitations: readonly Invitation[]): Record<string, string> {
  const doors = invitations.map(({ door }) => door);
  const inner = doorsIn(own).filter(({ socket }) => !doors.some((door) => door.socket === socket));
  const added: Record<string, string> = {};
  for (const { variables, defaults = {} } of invitations.toReversed()) {
    for (const [name, value] of Object.entries(defaults)) if (value !== undefined && !own[name]) added[name] = value;
    for (const [name, value] of Object.entries(variables)) {
      if (value === undefined || inner.some(({ replaced }) => name in replaced)) continue;
      added[name] = merged(name, own[name], value);
    }
  }
  const options = own.NODE_OPTIONS ?? "";
  // First, so that the program's own preloads are captured too.
  added.NODE_OPTIONS = options.includes(REQUIRE_PRELOAD) ? options : `${REQUIRE_PRELOAD} ${options}`.trim();
  added[PRELOAD_FLAG] = REQUIRE_PRELOAD;
  added[DOORS] = JSON.stringify([...inner, ...doors]);
  return added;
}
