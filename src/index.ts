export { CassetteError } from "./cassette/cassette-error.ts";
export type { CassetteMode } from "./cassette/mode.ts";
export { type Cassette, type CassetteOptions, withCassette } from "./cassette/with-cassette.ts";
export {
  type ExternalCoordinator,
  type ExternalCoordinatorOptions,
  startExternalCoordinator,
} from "./coordinator/external.ts";
export type { DriftFinding } from "./drift/drift.ts";
export type { FieldDifference, Miss, Mode, RecordedCall, Summary } from "./engine/summary.ts";
export { type ErrorCode, OfftapeError } from "./errors.ts";
export type * from "./interaction/types.ts";
export type { Options } from "./options/options.ts";
export { createJsonSessionStore, createSqliteSessionStore } from "./store/open.ts";
export type { Claim, SessionStore, StoreOptions } from "./store/types.ts";
