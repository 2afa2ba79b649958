// The build puts this in the place of @modelcontextprotocol/client/_shims, whose Ajv is half of the client's code.

import { config } from "zod";

// Zod would compile a parser for each of the client's schemas, which pays only over far more messages than a run has.
config({ jitless: true });

export const CORS_IS_POSSIBLE = false;

/** The client makes one and never uses it: `Connection.callTool` keeps output schemas from it. */
export class DefaultJsonSchemaValidator {}
