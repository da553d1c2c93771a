import { createSecretKey, type KeyObject, randomBytes } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";

export interface SecretOptions {
  data?: string;
  secretFile?: string;
}

const MIN_SECRET_LENGTH = 32;

function secretPath({ data, secretFile }: SecretOptions): string {
  if (secretFile) return secretFile;
  if (data) return join(data, "secret");
  throw new UserError("Give the service's data folder with --data, or its secret with --secret-file.");
}

export function readSecret(options: SecretOptions): KeyObject {
  const path = secretPath(options);
  let secret: string;
  try {
    secret = readFileSync(path, "utf8").trim();
  } catch (error) {
    const fix = options.secretFile
      ? "Check --secret-file."
      : 'Give the --data folder of a service that "highwater serve" has started in, or its --secret-file.';
    throw new UserError(`Cannot read the secret ${path} (${codeOf(error) ?? messageOf(error)}). ${fix}`);
  }
  if (secret.length < MIN_SECRET_LENGTH) {
    throw new UserError(
      `The secret in ${path} is shorter than ${MIN_SECRET_LENGTH} characters. Make one with "openssl rand -hex 32".`,
    );
  }
  return createSecretKey(Buffer.from(secret));
}

/** Creates a secret in the data folder on first start. A file given with --secret-file must already exist. */
export function readOrMakeSecret(options: SecretOptions): KeyObject {
  const path = secretPath(options);
  if (!options.secretFile && !existsSync(path)) {
    // Write a temporary file and hard-link it, so that nobody reads half a secret and none is ever overwritten.
    const temporary = `${path}.${process.pid}`;
    writeFileSync(temporary, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
    try {
      linkSync(temporary, path);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    } finally {
      rmSync(temporary);
    }
  }
  return readSecret(options);
}
