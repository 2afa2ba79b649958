import type { Header } from "../../interaction/types.ts";

/** A whole response, as `fetch` would present it. */
export interface Answer {
  readonly status: number;
  readonly statusText: string;
  readonly headers: readonly Header[];
  /** Decoded. */
  readonly body: Buffer;
}
