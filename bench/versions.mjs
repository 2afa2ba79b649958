// The newest nock and undici need Node 22, so on Node 20 the major versions before them stand in.
const isNode20 = process.versions.node.startsWith("20.");

export const NOCK = isNode20 ? "nock-14" : "nock";
export const UNDICI = isNode20 ? "undici-7" : "undici";
