import { LRUCache } from "lru-cache";
import { AnswerStore, type StoredAnswer } from "../store/answer-store.ts";
import type { Database } from "../store/database.ts";

const MEMORY_BYTES = 32 * 1024 * 1024;

/** Values that expire, in the database or else in memory. A failing database is only a cache that has nothing. */
export class AnswerCache {
  private readonly store: AnswerStore | LRUCache<string, StoredAnswer>;

  constructor(database: Database | undefined) {
    const sizeCalculation = ({ value }: StoredAnswer, key: string): number => key.length + value.length;
    this.store = database ? new AnswerStore(database) : new LRUCache({ maxSize: MEMORY_BYTES, sizeCalculation });
  }

  async read<T>(key: string, maxAge = Number.POSITIVE_INFINITY): Promise<T | undefined> {
    try {
      const row = await this.store.get(key);
      // The replica that wrote it may have a clock that is ahead.
      const isValid = row && Math.abs(Date.now() - row.time) < Math.min(maxAge, row.expires - row.time);
      return isValid ? JSON.parse(row.value) : undefined;
    } catch {
      return undefined;
    }
  }

  /** `time` is when the value was asked for. It expires `lifetime` milliseconds after that. */
  async write(key: string, value: unknown, time: number, lifetime: number): Promise<void> {
    try {
      await this.store.set(key, { value: JSON.stringify(value), time, expires: time + lifetime });
    } catch {
      // The next question goes to the registry.
    }
  }
}
