import type { Header } from "../../interaction/types.ts";

/** A whole response, as `fetch` would present it. */
export interface Answer {
  readonly status: number;
  readonly statusText: string;
  readonly headers: readonly Header[];
  /** Decoded. */
  readonly body: Buffer;
  /** The size of each piece in which a stream of the body comes. Absent when it is one. */
  readonly sizes?: readonly number[];
}
