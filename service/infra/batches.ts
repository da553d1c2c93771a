export function* slices<T>(items: T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Like `Promise.all`, but a failure too waits for the others. One that went on could restart git after it is closed. */
export async function allEnded<T extends readonly unknown[] | []>(
  work: T,
): Promise<{ -readonly [Index in keyof T]: Awaited<T[Index]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** Yields each item's `load`, with the next one under way while the caller works. None goes on after the loop. */
export async function* oneAhead<T, Loaded>(
  items: Iterable<T> | AsyncIterable<T>,
  load: (item: T) => Promise<Loaded>,
): AsyncGenerator<Loaded> {
  let pending: Promise<Loaded> | undefined;
  try {
    for await (const item of items) {
      const ready = pending && [await pending];
      pending = load(item);
      pending.catch(() => {});
      if (ready) yield* ready;
    }
    if (pending) yield await pending;
  } finally {
    await pending?.catch(() => {});
  }
}
