import { createHmac, type KeyObject } from "node:crypto";
import { UserError } from "../../core/errors.ts";
import type { Database } from "./database.ts";
import { insertIfAbsent, selectRows, upsert } from "./rows.ts";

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

const ONLY_ROW = { id: 1 };

function fingerprintOf(secret: KeyObject): string {
  return createHmac("sha256", secret).update("highwater secret fingerprint").digest("hex").slice(0, 32);
}

export function adoptSecret(database: Database, secret: KeyObject): Promise<void> {
  return upsert(database, "secret_fingerprint", ONLY_ROW, { fingerprint: fingerprintOf(secret) });
}

/** A replica with a different secret would reject every token. The first replica to start sets the expected one. */
export async function requireSharedSecret(database: Database, secret: KeyObject): Promise<void> {
  const fingerprint = fingerprintOf(secret);
  await insertIfAbsent(database, "secret_fingerprint", { ...ONLY_ROW, fingerprint });
  const [stored] = await selectRows(database, "secret_fingerprint", ONLY_ROW);
  if (stored?.fingerprint === fingerprint) return;
  throw new UserError(
    'This database is used with another secret, whose tokens this service would reject. Give every replica the same --secret-file. To replace the secret on purpose, run "highwater adopt-secret".',
  );
}
