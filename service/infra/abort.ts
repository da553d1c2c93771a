import { aborted } from "node:util";

/** Whether the work ended before the signal. If not, it goes on. */
export function endsInTime(work: Promise<unknown>, signal: AbortSignal): Promise<boolean> {
  // Whoever asks next sees its failure.
  work.catch(() => {});
  return Promise.race([work.then(() => true), aborted(signal, work).then(() => false)]);
}
