import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { PushUrlSetting } from "../../app/queries/schemas/landings.ts";
import { UserError } from "../../core/errors.ts";
import { readSecret } from "../../infra/auth/secret.ts";
import { mintToken } from "../../infra/auth/tokens.ts";
import { printLines, printWarning } from "../../infra/terminal.ts";
import { sendJson } from "./hook/curl.ts";
import type { HookOptions } from "./hook-settings.ts";

export interface PushUrlOptions extends Pick<HookOptions, "data" | "secretFile" | "caFile" | "proxy"> {
  url: string;
  adminToken?: string;
}

/** An older service says neither. */
interface Outcome {
  repositoryName?: string;
  warning?: string;
}

function adminTokenOf(options: PushUrlOptions): string {
  if (options.adminToken) return options.adminToken;
  if (options.data || options.secretFile) return mintToken(readSecret(options), { role: "admin" }, 5 * 60_000);
  throw new UserError(
    "Only an admin can say where the service pushes. Give --data, or --admin-token or HIGHWATER_ADMIN_TOKEN.",
  );
}

export async function sendPushUrl(options: PushUrlOptions, { url, ...owner }: PushUrlSetting): Promise<Outcome> {
  const body = { ...owner, url: url !== null && existsSync(url) ? resolve(url) : url };
  const token = adminTokenOf(options);
  const { status, json } = await sendJson(options, {
    method: "PUT",
    path: "/api/v1/push-url",
    token,
    body,
    seconds: 30,
  });
  if (status === 200) return json as Outcome;
  const cause = json?.error ?? `${options.url} does not answer as Highwater does. Check that it runs, and the URL.`;
  throw new UserError(`Could not set the push URL. ${cause}`);
}

export async function pushUrl(
  url: string | undefined,
  options: PushUrlOptions & { repository?: string; host?: string; remove?: boolean },
): Promise<number> {
  if ((url === undefined) !== (options.remove === true)) throw new UserError("Give either a URL or --remove.");
  const { repository, host } = options;
  const { repositoryName, warning } = await sendPushUrl(options, { repository, host, url: url ?? null, lookUp: true });
  if (warning) printWarning(warning);
  printLines([`${url === undefined ? "Removed" : "Set"} the push URL of "${repositoryName ?? repository ?? host}".`]);
  return 0;
}
