import type { Database } from "./database.ts";

export async function revoke(database: Database, id: string): Promise<void> {
  await database
    .insertInto("revoked_tokens")
    .values({ id, time: Date.now() })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function isRevoked(database: Database, id: string): Promise<boolean> {
  const row = await database.selectFrom("revoked_tokens").select("id").where("id", "=", id).executeTakeFirst();
  return row !== undefined;
}
