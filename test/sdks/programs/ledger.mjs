import { join } from "node:path";
import { loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

export const { Ledger } = loadPackageDefinition(loadSync(join(import.meta.dirname, "ledger.proto")));
