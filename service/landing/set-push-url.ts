import { isAbsolute } from "node:path";
import { UserError } from "../errors.ts";
import type { Gate } from "../gate/gate.ts";
import { LANDING_JOB } from "./offers.ts";
import { NAME_PLACEHOLDER, pushUrlNote } from "./push-url.ts";

export interface PushUrlSetting {
  repository?: string;
  host?: string;
  /** Null takes it away. */
  url: string | null;
}

const SCP_LIKE = /^(?:\w[\w.-]*@)?\w[\w.-]*:(?![:/]\/|:)/;
/** `USER:PASSWORD@`, also with no scheme, or with letters at which a URL parser would stop. */
const PASSWORD = /^(?:\w+:\/\/)?[^/@:]*:[^/]*@/;
const OPTION_AS_HOST = /^\w+:\/\/(?:[^/]*@)?(?:-|%2d)/i;

/** Git has transports that run commands, and would keep a password in the URL where others can read it. */
export function checkPushUrl(url: string, isForHost: boolean): void {
  const sample = url.replaceAll(NAME_PLACEHOLDER, "name");
  const parsed = /^(?:https?|ssh|file):\/\//.test(sample) && URL.canParse(sample) ? new URL(sample) : undefined;
  if (/\p{Cc}/u.test(url) || OPTION_AS_HOST.test(sample) || !(parsed || isAbsolute(sample) || SCP_LIKE.test(sample))) {
    throw new UserError("A push URL must be an https, http, ssh or file URL, USER@HOST:PATH, or an absolute path.");
  }
  if (parsed?.password || PASSWORD.test(sample)) {
    throw new UserError(
      "A push URL must not hold a password. Give the service's git a credential helper or an SSH key.",
    );
  }
  if (isForHost !== url.includes(NAME_PLACEHOLDER)) {
    throw new UserError(
      `A host's push URL needs ${NAME_PLACEHOLDER} for each repository's name, and only a host's may have it.`,
    );
  }
}

export async function setPushUrl(gate: Gate, { repository, host, url }: PushUrlSetting): Promise<void> {
  if ((repository === undefined) === (host === undefined)) throw new UserError("Name either a repository or a host.");
  if (url !== null) checkPushUrl(url, host !== undefined);
  const note = pushUrlNote(gate.database, repository ?? `@${host}`);
  await (url === null ? note.delete("") : note.set("", url));
  const affected = await gate.database
    .selectFrom("repositories")
    .select("name")
    .where((where) => where.and({ name: repository, host }))
    .execute();
  for (const { name } of affected) {
    await gate.watchSoon(name);
    await gate.jobs.add(LANDING_JOB, name);
  }
}
