export { type ErrorCode, OfftapeError } from "./errors.ts";
export type * from "./interaction/types.ts";
export type { Options } from "./options/options.ts";
export { createJsonSessionStore, createSqliteSessionStore } from "./store/open.ts";
export type { Claim, SessionStore, StoreOptions } from "./store/types.ts";
