import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { readSecret, type SecretOptions } from "./secret.ts";

export interface KeyOptions extends SecretOptions {
  notifySecretFile?: string;
}

/**
 * Returns the key that signs notifications. Receivers need it, so it is never the service's secret, which could mint
 * tokens.
 */
export function notifyKey(options: KeyOptions): string {
  const path = options.notifySecretFile;
  if (!path) return createHmac("sha256", readSecret(options)).update("highwater notifications").digest("hex");
  let key: string;
  try {
    key = readFileSync(path, "utf8").trim();
  } catch (error) {
    throw new UserError(`Cannot read ${path} (${codeOf(error) ?? messageOf(error)}). Check --notify-secret-file.`);
  }
  if (!key) throw new UserError(`The --notify-secret-file ${path} is empty. Fill it with "openssl rand -hex 32".`);
  return key;
}

export function signature(key: string, body: string): string {
  return `sha256=${createHmac("sha256", key).update(body).digest("hex")}`;
}
