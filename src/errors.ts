/** Stable codes. Every one of them means wrong usage or an unusable file, and exit status 2, except where noted. */
export type ErrorCode =
  | "ERR_OFFTAPE_USAGE"
  | "ERR_OFFTAPE_NO_FILE"
  | "ERR_OFFTAPE_BAD_FILE"
  | "ERR_OFFTAPE_WRITE"
  | "ERR_OFFTAPE_BUSY"
  | "ERR_OFFTAPE_LIMIT"
  | "ERR_OFFTAPE_ISOLATE"
  /** A request had no recording. Exit status 1. */
  | "ERR_OFFTAPE_MISS"
  /** A run failed for another reason: an unused recording, drift, age. Exit status 1. */
  | "ERR_OFFTAPE_FAILED";

/** A mistake that the user can mend. The message names the file or request and ends with what to do. */
export class OfftapeError extends Error {
  override readonly name: string = "OfftapeError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return String((error as Partial<Error> | undefined)?.message ?? error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
