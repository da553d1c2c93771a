import { randomBytes } from "node:crypto";
import { UserError } from "../../core/errors.ts";
import { printable } from "../../core/format/text.ts";
import { type KeyOptions, notifyKey } from "../../infra/auth/notify-key.ts";
import { readSecret, type SecretOptions } from "../../infra/auth/secret.ts";
import { mintToken, peekToken, type TokenClaims, validateClaims } from "../../infra/auth/tokens.ts";
import { adoptSecret, revoke } from "../../infra/store/auth-store.ts";
import { recordToken, selectTokens } from "../../infra/store/token-store.ts";
import { printLines, printWarning } from "../../infra/terminal.ts";
import { auditMinted, auditToken, namesDatabase, withDatabase } from "./token-audit.ts";
import { listTokens } from "./token-list.ts";
import { checkGrant } from "./token-scope.ts";

export interface TokenOptions extends SecretOptions {
  role: TokenClaims["role"];
  database?: string;
  repository?: string;
  host?: string;
  user?: string;
  expires?: number;
  revoke?: string;
  list?: boolean;
  format: "text" | "json";
}

const TOKEN_ID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export async function token(options: TokenOptions): Promise<number> {
  if (options.list) return listTokens(options);
  if (options.format !== "text") throw new UserError("--format is only for --list.");
  if (options.revoke !== undefined) return revokeToken(options.revoke, options);
  const { role, host, user, expires } = options;
  const isUnnamed = role === "hook" && options.repository === undefined && host === undefined;
  const repository = isUnnamed ? `repository-${randomBytes(4).toString("hex")}` : options.repository;
  const secret = readSecret(options);
  validateClaims({ role, repository, host, user });
  const { grant, note, warning } = await checkGrant(options, { role, repository, host });
  const minted = mintToken(secret, { ...grant, user }, expires);
  await auditMinted(options, minted);
  printLines([minted]);
  if (note) process.stderr.write(`${printable(note)}\n`);
  if (warning) printWarning(warning);
  if (isUnnamed)
    printWarning(`This token is for one repository, to be named "${repository}". Name it with --repository.`);
  if (process.stderr.isTTY) process.stderr.write(`To revoke it: highwater token --revoke ${peekToken(minted)?.id}\n`);
  return 0;
}

async function revokeToken(given: string, { data, database: url }: TokenOptions): Promise<number> {
  const id = TOKEN_ID.test(given) ? given : peekToken(given)?.id;
  if (!id) throw new UserError('--revoke takes a token, or its id as "highwater token --list" shows it.');
  // Revoking in a database that no service uses would look like success.
  if (!namesDatabase({ data, database: url })) {
    throw new UserError("Found no database to record this in. Give the service's --data folder, or its --database.");
  }
  const whole = peekToken(given);
  const listed = await withDatabase({ data, database: url }, async (database) => {
    const [found] = await selectTokens(database, { id });
    // A token that was never listed may still exist, so its id is revoked too.
    await revoke(database, id);
    if (whole) await recordToken(database, whole);
    await auditToken(database, "revoked", id, found ?? whole);
    return found;
  });
  if (listed) {
    printLines([listed.revoked === undefined ? `Revoked token ${id}.` : `Token ${id} was already revoked.`]);
  } else {
    const advice = whole ? "Check that this is its service's database." : 'Check the id with "highwater token --list".';
    printLines([`Token ${id} is not on the list. It is revoked all the same, in case it exists. ${advice}`]);
  }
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
