import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { Polly } = require("@pollyjs/core");
const persister = require("@pollyjs/persister-fs");
const ADAPTERS = { fetch: "@pollyjs/adapter-fetch", http: "@pollyjs/adapter-node-http" };

const inMode =
  (mode) =>
  async (recordingsDir, work, { client, untimed }) => {
    // Only the adapter in use is loaded, since the node:http one patches on import.
    const adapters = [untimed(() => require(ADAPTERS[client]))];
    const polly = new Polly("bench", {
      mode,
      adapters,
      persister,
      persisterOptions: { fs: { recordingsDir } },
      recordIfMissing: false,
      logLevel: "silent",
    });
    await work();
    await polly.stop();
  };

export const record = inMode("record");
export const replay = inMode("replay");
