import { createRequire } from "node:module";

const { withCassette } = createRequire(import.meta.url)("../../dist/index.js");

export const record = (file, work) => withCassette(file, { mode: "record" }, work);
export const replay = (file, work, { ignore }) => withCassette(file, { ignore }, work);
