import { parse } from "node:path";
import { codeOf, OfftapeError } from "../errors.ts";
import { MAX_SESSION_BYTES, sizeOf } from "../interaction/limits.ts";
import type { Interaction, Recording, Session } from "../interaction/types.ts";
import type { Claim, SessionStore } from "./types.ts";
import { keepUnchanged } from "./unchanged.ts";

export { newSalt } from "./salt.ts";

export interface Saved {
  /** Where the session went. */
  readonly path?: string;
  /** Why it was not saved, which fails the run. */
  readonly problem?: string;
}

/** Saves a run's session without ever losing a good recording. The caller releases `claim`. */
export function saveSession(store: SessionStore, claim: Claim, session: Session): Saved {
  session.interactions.forEach(sizeGuard(store.path));
  const earlier = store.read(session.id);
  if (session.interactions.length === 0 && earlier?.count) {
    const fix = "To empty it on purpose, delete it first.";
    return { problem: `No calls were recorded, so the earlier recording in ${store.path} was kept. ${fix}` };
  }
  if (session.status === "failed" && earlier?.info.status === "completed") return saveBeside(store, session);
  claim.write(earlier ? laidOver(earlier, session) : session);
  return { path: store.path };
}

/** Gives a function that adds up the interactions shown to it, and throws as soon as they are too much for a session. */
export function sizeGuard(path: string): (interaction: Interaction) => void {
  let size = 0;
  return ({ request, outcome }) => {
    size += request.body.length + sizeOf(outcome);
    if (size <= MAX_SESSION_BYTES) return;
    const limit = `${MAX_SESSION_BYTES / 2 ** 30} GiB`;
    const fix = "Split the run, or leave large downloads out with --allow-host.";
    throw new OfftapeError("ERR_OFFTAPE_LIMIT", `${path}: not saved, because a session holds at most ${limit}. ${fix}`);
  };
}

function laidOver(earlier: Recording, session: Session): Session {
  try {
    return keepUnchanged(earlier, session);
  } catch (error) {
    // Recording again is how a damaged interaction is mended.
    if (codeOf(error) === "ERR_OFFTAPE_BAD_FILE") return session;
    throw error;
  }
}

function saveBeside(store: SessionStore, session: Session): Saved {
  const { name, ext } = parse(store.path);
  const beside = store.sibling(`${name}.failed${ext}`);
  try {
    beside.claim(session.id).write(session);
    return { path: beside.path };
  } catch (error) {
    // The run has a failure of its own to report, which this one must not hide.
    if (error instanceof OfftapeError) return { problem: error.message };
    throw error;
  } finally {
    beside.close();
  }
}
