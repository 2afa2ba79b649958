// Runs first in every Node process and worker of a wrapped command.
import { patchFetch } from "../fetch/door.ts";
import { RemoteLink } from "../socket/remote-link.ts";
import { shiftClock } from "./clock.ts";
import { patchNode } from "./install.ts";
import { asLauncher, isLauncher, restoreVariables } from "./launcher.ts";
import { Patches } from "./patch.ts";
import { capture } from "./scope.ts";
import { doorsIn, invitationIn } from "./variables.ts";
import { runVariables, runWorkerFile } from "./workers.ts";

// Deno obeys NODE_OPTIONS too, but may forbid reading the environment. It comes in by the proxy door.
const variables = "Deno" in globalThis ? {} : runVariables();
const doors = doorsIn(variables);

// Nested runs from two installations each bring a preload.
if (doors.length > 0 && capture.base.length === 0) {
  capture.base = doors.map((door) => new RemoteLink(invitationIn(variables, door), variables));
  if (isLauncher(process.argv)) {
    capture.base = capture.base.map(asLauncher);
    restoreVariables(doors);
  }
  const patches = new Patches();
  patchNode(patches);
  patchFetch(patches);
  if (capture.base.some((link) => link.clockOffsetMs !== 0)) shiftClock(patches);
}
if (require.main === module) runWorkerFile();
