// Runs another program inside withCassette: node in-cassette.mjs MODE FILE PROGRAM ARGS...
import { pathToFileURL } from "node:url";
import { withCassette } from "../../../dist/index.js";

const [mode, file, program] = process.argv.splice(2, 3);
await withCassette(file, { mode }, () => import(pathToFileURL(program)));
