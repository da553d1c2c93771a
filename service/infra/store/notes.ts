import type { Database } from "./database.ts";

/** Small facts of one kind about one repository, kept as JSON. */
export class Notes<T> {
  constructor(
    private readonly database: Database,
    private readonly repository: string,
    private readonly kind: string,
  ) {}

  async get(key: string): Promise<T | undefined> {
    const row = await this.database
      .selectFrom("notes")
      .select("value")
      .where((where) => where.and({ repository: this.repository, kind: this.kind, key }))
      .executeTakeFirst();
    return row && JSON.parse(row.value);
  }

  async all(): Promise<Map<string, T>> {
    const rows = await this.database
      .selectFrom("notes")
      .select(["key", "value"])
      .where((where) => where.and({ repository: this.repository, kind: this.kind }))
      .orderBy("time")
      .orderBy("key")
      .execute();
    return new Map(rows.map(({ key, value }) => [key, JSON.parse(value)]));
  }

  /** Of two values, the one with the later `time` stays, in whichever order they come. */
  async set(key: string, value: T, time: number = Date.now()): Promise<void> {
    const columns = { value: JSON.stringify(value), time };
    await this.database
      .insertInto("notes")
      .values({ repository: this.repository, kind: this.kind, key, ...columns })
      .onConflict((conflict) =>
        conflict.columns(["repository", "kind", "key"]).doUpdateSet(columns).where("notes.time", "<=", time),
      )
      .execute();
  }

  /** Of two values, the first stays. */
  async setOnce(key: string, value: T, time: number = Date.now()): Promise<void> {
    await this.database
      .insertInto("notes")
      .values({ repository: this.repository, kind: this.kind, key, value: JSON.stringify(value), time })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async delete(key: string): Promise<void> {
    await this.database
      .deleteFrom("notes")
      .where((where) => where.and({ repository: this.repository, kind: this.kind, key }))
      .execute();
  }

  async deleteBefore(time: number): Promise<void> {
    await this.database
      .deleteFrom("notes")
      .where((where) => where.and({ repository: this.repository, kind: this.kind }))
      .where("time", "<", time)
      .execute();
  }
}
