/** A pure computation that may take long. Each `yield` is a point where the caller may let other requests in. */
export type Work<T> = Generator<void, T, void>;

/** Does the work with no pauses. */
export function finish<T>(work: Work<T>): T {
  for (;;) {
    const result = work.next();
    if (result.done) return result.value;
  }
}
