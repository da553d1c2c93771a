import type { Database } from "./database.ts";
import { upsert } from "./rows.ts";
import type { Tables } from "./schema.ts";

export type StoredAnswer = Omit<Tables["registry_answers"], "key">;

/** What registries said lately, for all replicas. */
export class AnswerStore {
  constructor(private readonly database: Database) {}

  /** It may have expired. */
  get(key: string): Promise<StoredAnswer | undefined> {
    return this.database
      .selectFrom("registry_answers")
      .select(["value", "time", "expires"])
      .where("key", "=", key)
      .executeTakeFirst();
  }

  set(key: string, answer: StoredAnswer): Promise<void> {
    return upsert(this.database, "registry_answers", { key }, answer);
  }
}
