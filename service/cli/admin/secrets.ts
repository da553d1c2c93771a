import { randomBytes } from "node:crypto";
import { UserError } from "../../core/errors.ts";
import { type KeyOptions, notifyKey } from "../../infra/auth/notify-key.ts";
import { readSecret, type SecretOptions } from "../../infra/auth/secret.ts";
import { mintToken, peekToken, type TokenClaims } from "../../infra/auth/tokens.ts";
import { adoptSecret, revoke } from "../../infra/store/auth-store.ts";
import { printLines, printWarning } from "../../infra/terminal.ts";
import { auditMinted, auditToken, namesDatabase, withDatabase } from "./token-audit.ts";

export interface TokenOptions extends SecretOptions {
  role: TokenClaims["role"];
  database?: string;
  repository?: string;
  host?: string;
  user?: string;
  expires?: number;
  revoke?: string;
}

const TOKEN_ID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export async function token(options: TokenOptions): Promise<number> {
  if (options.revoke !== undefined) return revokeToken(options.revoke, options);
  const { role, host, user, expires } = options;
  const isUnnamed = role === "hook" && options.repository === undefined && host === undefined;
  const repository = isUnnamed ? `repository-${randomBytes(4).toString("hex")}` : options.repository;
  const minted = mintToken(readSecret(options), { role, repository, host, user }, expires);
  await auditMinted(options, minted);
  printLines([minted]);
  if (isUnnamed)
    printWarning(`This token is for one repository, to be named "${repository}". Name it with --repository.`);
  if (process.stderr.isTTY) process.stderr.write(`To revoke it: highwater token --revoke ${peekToken(minted)?.id}\n`);
  return 0;
}

async function revokeToken(given: string, { data, database: url }: TokenOptions): Promise<number> {
  const id = TOKEN_ID.test(given) ? given : peekToken(given)?.id;
  if (!id) throw new UserError('--revoke takes a token, or its id as "highwater doctor" shows it.');
  // Revoking in a database that no service uses would look like success.
  if (!namesDatabase({ data, database: url })) {
    throw new UserError("Found no database to record this in. Give the service's --data folder, or its --database.");
  }
  await withDatabase({ data, database: url }, async (database) => {
    await revoke(database, id);
    await auditToken(database, "revoked", id, peekToken(given));
  });
  printLines([`Revoked token ${id}.`]);
  return 0;
}

export async function adopt(options: SecretOptions & { database: string }): Promise<number> {
  await withDatabase(options, (database) => adoptSecret(database, readSecret(options)));
  printLines(["The database now expects this secret. Restart every replica with it, and install each hook again."]);
  return 0;
}

export function printNotifyKey(options: KeyOptions): number {
  printLines([notifyKey(options)]);
  return 0;
}
