import { UNDICI } from "../versions.mjs";

const { SnapshotAgent, setGlobalDispatcher } = await import(UNDICI);

const inMode = (mode) => async (snapshotPath, work) => {
  const agent = new SnapshotAgent({ mode, snapshotPath });
  setGlobalDispatcher(agent);
  await work();
  if (mode === "record") await agent.saveSnapshots();
};

export const record = inMode("record");
export const replay = inMode("playback");
