import { describe } from "vitest";
import { contract } from "../../capture/contract.ts";
import { drivers } from "../../capture/drivers.ts";

describe.concurrent.for(drivers.filter(({ isSlow }) => isSlow))("$name", contract);
