import { createHmac, type KeyObject } from "node:crypto";
import { UserError } from "../../core/errors.ts";
import type { Database } from "./database.ts";
import { Notes } from "./notes.ts";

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

const KEY = "fingerprint";

function secretNotes(database: Database): Notes<string> {
  return new Notes(database, "", "secret");
}

function fingerprintOf(secret: KeyObject): string {
  return createHmac("sha256", secret).update("highwater secret fingerprint").digest("hex").slice(0, 32);
}

export function adoptSecret(database: Database, secret: KeyObject): Promise<void> {
  // A fixed time, so that no clock decides which one stays.
  return secretNotes(database).set(KEY, fingerprintOf(secret), 0);
}

/** A replica with a secret of its own would reject every token. The first to start says which one is right. */
export async function requireSharedSecret(database: Database, secret: KeyObject): Promise<void> {
  const notes = secretNotes(database);
  await notes.setOnce(KEY, fingerprintOf(secret), 0);
  if ((await notes.get(KEY)) === fingerprintOf(secret)) return;
  throw new UserError(
    'This database is used with another secret, whose tokens this service would reject. Give every replica the same --secret-file. To replace the secret on purpose, run "highwater adopt-secret".',
  );
}
