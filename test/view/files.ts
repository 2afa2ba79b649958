import { join } from "node:path";
import { openStore } from "../../src/store/open.ts";
import { scratch } from "../support/run.ts";

/** Writes sessions as they are, with nothing redacted. */
export function save(path, ...sessions) {
  const store = openStore({ path });
  for (const session of sessions) {
    const claim = store.claim(session.id);
    claim.write(session);
    claim.release();
  }
  store.close();
}

/** A scratch folder that holds `recordings` (name to a session, or to several) and `others`. */
export function folderOf(recordings, others = {}, finished = undefined) {
  const folder = scratch(others, finished);
  for (const [name, sessions] of Object.entries(recordings)) save(join(folder, name), ...[sessions].flat());
  return folder;
}
