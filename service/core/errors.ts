/** A failure that the user can mend. Its message names the cause and the fix, and is shown without a stack trace. */
export class UserError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** The HTTP status of a client library's error. */
export function httpStatusOf(error: unknown): number | undefined {
  return (error as { status?: number } | undefined)?.status;
}
