import { untilAborted } from "../abort.ts";

interface Run {
  result: Promise<unknown>;
  controller: AbortController;
  waiting: number;
  started: number;
}

/** Callers who ask for the same thing at once share one run of it. */
export class SharedWork {
  private readonly runs = new Map<string, Run>();

  /** A run is aborted once nobody has waited for it for `patience` milliseconds. */
  constructor(private readonly patience = 0) {}

  /** Joins no run that began more than `maxAge` milliseconds ago. */
  async run<T>(
    key: string,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<T>,
    maxAge = Number.POSITIVE_INFINITY,
  ): Promise<T> {
    signal.throwIfAborted();
    const running = this.runs.get(key);
    const run = running && Date.now() - running.started <= maxAge ? running : this.start(key, work);
    run.waiting++;
    try {
      return await untilAborted(run.result as Promise<T>, signal);
    } finally {
      run.waiting--;
      if (signal.aborted && this.patience) setTimeout(() => this.abandon(key, run), this.patience).unref();
      else if (signal.aborted) this.abandon(key, run);
    }
  }

  private start(key: string, work: (signal: AbortSignal) => Promise<unknown>): Run {
    const controller = new AbortController();
    const result = work(controller.signal).finally(() => this.forget(key, run));
    const run: Run = { result, controller, waiting: 0, started: Date.now() };
    this.runs.set(key, run);
    return run;
  }

  private abandon(key: string, run: Run): void {
    if (run.waiting > 0) return;
    this.forget(key, run);
    run.controller.abort();
  }

  private forget(key: string, run: Run): void {
    if (this.runs.get(key) === run) this.runs.delete(key);
  }
}
