/** A header line. Names keep their case, and a list keeps its order and duplicates. */
export type Header = readonly [name: string, value: string];

/** A request as the program made it. */
export interface HttpRequest {
  readonly method: string;
  /** Absolute, without a default port or a fragment. A WebSocket handshake is `ws:` or `wss:`. */
  readonly url: string;
  readonly headers: readonly Header[];
  /** Decoded: any `Content-Encoding` is undone. Empty when there is none. */
  readonly body: Buffer;
}

/** A request as a store holds it: redacted, and without secret or volatile headers. */
export interface StoredRequest extends HttpRequest {
  /**
   * Present when the path of `url` is `/<redacted>`: the salted digest of each segment of the real path,
   * or `*` for a segment that held a secret and so matches anything.
   */
  readonly pathDigests?: readonly string[];
  /**
   * The credential headers that were sent, by `credentialName`. Each value is `[redacted]`, or the stand-ins of the
   * tokens that an earlier response handed out and this header sent back, joined by spaces.
   */
  readonly credentials?: Readonly<Record<string, string>>;
  /** What the source of an import never stored. Such a part matches anything. */
  readonly unknown?: readonly ("headers" | "body")[];
}

/** A network error as the client saw it. */
export interface NetworkError {
  readonly code: string;
  readonly message: string;
}

/** One write of a streamed body. The sizes of a response's chunks add up to its body's length. */
export interface Chunk {
  readonly size: number;
  /** Milliseconds since the request was sent. */
  readonly atMs: number;
}

/** One message of a conversation: a WebSocket, or a gRPC call in which the client sends several messages. */
export interface Frame {
  readonly from: "client" | "server";
  readonly kind: "text" | "binary" | "close";
  /** For `close`, the reason. */
  readonly data: Buffer;
  /** The status code of a WebSocket `close`. */
  readonly code?: number;
  readonly atMs: number;
}

/** A 1xx response that came before the final one. */
export interface InterimResponse {
  readonly status: number;
  readonly headers: readonly Header[];
}

export interface HttpResponse {
  readonly kind: "response";
  readonly status: number;
  /** Absent when it is the usual text for the status, or the protocol has none. */
  readonly statusText?: string;
  /** As sent, so `Content-Encoding` and `Content-Length` describe the wire and not `body`. */
  readonly headers: readonly Header[];
  /** Decoded. */
  readonly body: Buffer;
  /** Milliseconds from the request to these headers. */
  readonly atMs: number;
  readonly interim?: readonly InterimResponse[];
  /** Absent when the body is one piece. */
  readonly chunks?: readonly Chunk[];
  readonly frames?: readonly Frame[];
  readonly trailers?: readonly Header[];
  /** Absent when the body ended normally. `open`: it had not ended when the client or the run did. */
  readonly end?: "open" | NetworkError;
  /** What `Content-Encoding` should have said: `identity` for a body that was not encoded, `deflate-raw`. */
  readonly wireCoding?: string;
  /** When the client stopped waiting for the rest of the body. Replay makes it wait there again. */
  readonly gaveUpMs?: number;
  /** Present when the request's hidden path was cut out of this response: the text that stands in its place. */
  readonly pathMarker?: string;
}

interface WithoutResponse {
  /** What a gRPC client went on to send after its first message. */
  readonly frames?: readonly Frame[];
}

export interface FailedOutcome extends NetworkError, WithoutResponse {
  readonly kind: "error";
  readonly atMs: number;
}

/** No headers had come when the client hung up or the run ended. Replay stays silent too. */
export interface Unanswered extends WithoutResponse {
  readonly kind: "unanswered";
}

export type Outcome = HttpResponse | FailedOutcome | Unanswered;

export interface Interaction {
  readonly request: StoredRequest;
  readonly outcome: Outcome;
  /** Milliseconds from the start of the session to the request. */
  readonly startMs: number;
  /** The suite case that was running. */
  readonly caseId?: string;
}

export interface SessionInfo {
  readonly id: string;
  readonly status: "completed" | "failed";
  /** ISO 8601. Absent from a cassette written by hand, and from imports whose source had no date. */
  readonly recordedAt?: string;
  /** For the digests of hidden paths. */
  readonly salt: string;
  /** The secret environment variables whose values were sent: each name, with the form of a stand-in for it. */
  readonly secretVariables: Readonly<Record<string, string>>;
  /** Answers to the name look-ups that the program made itself. */
  readonly addresses: Readonly<Record<string, readonly string[]>>;
}

export interface Session extends SessionInfo {
  /** In the order in which the requests were made. */
  readonly interactions: readonly Interaction[];
}

/** An interaction without its outcome: what matching reads. */
export type Call = Pick<Interaction, "request" | "caseId">;

/** A stored session, read on demand so that a large one need not fit in memory. Positions count from 0. */
export interface Recording {
  readonly info: SessionInfo;
  readonly count: number;
  at(position: number): Interaction;
  /** In order, and cheaper than `interactions`. */
  calls(): Iterable<Call>;
  interactions(): Iterable<Interaction>;
}
