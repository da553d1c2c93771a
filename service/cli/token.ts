import { readSecret, type SecretOptions } from "../auth/secret.ts";
import { mintToken } from "../auth/tokens.ts";
import { printLines } from "./output.ts";

export async function token(options: SecretOptions & { repository: string }): Promise<number> {
  printLines([mintToken(readSecret(options), { role: "hook", repository: options.repository })]);
  return 0;
}
