// The build puts this in the place of @modelcontextprotocol/client/_shims, whose Ajv is half of the client's code.

export const CORS_IS_POSSIBLE = false;

/** The client makes one and never uses it: `Connection.callTool` keeps output schemas from it. */
export class DefaultJsonSchemaValidator {}
