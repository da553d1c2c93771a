import { readSecret, type SecretOptions } from "../auth/secret.ts";
import { openDatabase } from "../store/database.ts";
import { adoptSecret } from "../store/fingerprint.ts";
import { printLines } from "./output.ts";

export async function adopt(options: SecretOptions & { database: string }): Promise<number> {
  const database = await openDatabase({ ...options, mustExist: true });
  try {
    await adoptSecret(database, readSecret(options));
  } finally {
    await database.destroy();
  }
  printLines(["The database now expects this secret. Restart every replica with it, and install each hook again."]);
  return 0;
}
