export { type ErrorCode, OfftapeError } from "./errors.ts";
export type * from "./interaction/types.ts";
export type { Options } from "./options/options.ts";
