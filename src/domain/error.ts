/**
 * Who must act, and so the exit code: `usage` for a wrong command line or file, `blocked` for a machine or project
 * that is not ready, `failed` for anything else that stopped the job.
 */
export type ErrorClass = "usage" | "blocked" | "failed";

/** A failure that the user can fix. It is printed without a stack trace. Any other thrown error is a bug. */
export class BelayError extends Error {
  override readonly name = "BelayError";
  readonly class: ErrorClass;
  /** A stable word for programs, such as `not_a_repository`. The set is open. */
  readonly code: string;
  /** What to do next. */
  readonly next: string;

  constructor(errorClass: ErrorClass, code: string, message: string, next: string) {
    super(message);
    this.class = errorClass;
    this.code = code;
    this.next = next;
  }
}

/** Rewraps a `BelayError` with a more specific message or next step. Any other error is returned unchanged. */
export function withContext(
  error: unknown,
  words: (known: BelayError) => { message?: string; next?: string },
): unknown {
  if (!(error instanceof BelayError)) return error;
  const { message = error.message, next = error.next } = words(error);
  return new BelayError(error.class, error.code, message, next);
}
