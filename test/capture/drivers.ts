import { join } from "node:path";
import { runtimeDrivers } from "../runtimes/drivers.ts";
import { clients } from "./fixtures/clients.mjs";

/**
 * The programs that the contract suite runs. Each is given base URLs as its last arguments. For each one it GETs
 * `/items?q=a%20b`, then POSTs `{"amount":1200}` as JSON to `/orders`, and prints a line for each response: the
 * status, the `x-origin` header and the body, with spaces between them. `prepare` may skip the test, and a
 * row that `isSlow` runs in the runtimes project rather than in `npm test`.
 */
export const drivers = [
  ...Object.keys(clients).map((name) => ({
    name,
    command: [process.execPath, join(import.meta.dirname, "fixtures/driver.mjs"), name],
  })),
  ...runtimeDrivers,
];
