// Interactions as plain JSON: what `show --json` prints, and what the terminal and the page both draw from.
import type { Frame, HttpResponse, NetworkError, SessionInfo, StoredRequest } from "../interaction/types.ts";

/** One line of a list. */
export interface Row {
  readonly session: string;
  /** Counts from 1 in its session, whatever is filtered out. */
  readonly number: number;
  readonly case?: string;
  readonly method: string;
  readonly url: string;
  /** Absent when no response came. */
  readonly status?: number;
  /** What ended the call, before or after a status. */
  readonly error?: NetworkError;
  /** The call had not ended when the client or the run did. */
  readonly open?: true;
  /** The decoded bytes received. */
  readonly size: number;
  readonly startMs: number;
  /** Until the headers or the error. */
  readonly waitMs: number;
  /** Until the last chunk or frame. */
  readonly durationMs: number;
}

/** `text` when the bytes are UTF-8, else `base64`. On the page either may hold only the start of `size` bytes. */
export type Content = { readonly size: number; readonly truncated?: true } & (
  | { readonly text: string }
  | { readonly base64: string; readonly sha256: string }
);

export interface RequestView extends Omit<StoredRequest, "method" | "url" | "body"> {
  readonly body: Content;
}

export interface FrameView extends Omit<Frame, "data"> {
  readonly data: Content;
}

export interface ResponseView extends Pick<HttpResponse, "statusText" | "headers" | "interim" | "chunks" | "trailers"> {
  readonly body: Content;
}

/** One interaction in full. */
export interface Entry extends Row {
  readonly request: RequestView;
  readonly response?: ResponseView;
  /** Not part of the response, since a gRPC client may send some and get none. */
  readonly frames?: readonly FrameView[];
}

export interface PageSession extends Pick<SessionInfo, "id" | "status" | "recordedAt"> {
  /** Before any filter. */
  readonly count: number;
  readonly entries: readonly Entry[];
}

export interface PageData {
  /** The file's name, without its folder. */
  readonly name: string;
  readonly sessions: readonly PageSession[];
}
