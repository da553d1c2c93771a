import { addAbortListener, setMaxListeners } from "node:events";

/** Settles as `work` does, or rejects as soon as `signal` aborts. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    // One signal may serve thousands of questions.
    setMaxListeners(Number.POSITIVE_INFINITY, signal);
    const listener = addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}

/** Whether the work ended before the signal. If not, it goes on. */
export async function endsInTime(work: Promise<unknown>, signal: AbortSignal): Promise<boolean> {
  try {
    await untilAborted(work, signal);
    return true;
  } catch (error) {
    if (signal.aborted && error === signal.reason) return false;
    throw error;
  }
}
