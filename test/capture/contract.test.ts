import { describe } from "vitest";
import { contract } from "./contract.ts";
import { drivers } from "./drivers.ts";

describe.concurrent.for(drivers.filter(({ isSlow }) => !isSlow))("$name", contract);
