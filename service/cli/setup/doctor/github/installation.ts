import { type GitHubApi, unlessHidden } from "../../../../infra/github/app.ts";
import { type DoctorResult, fail, ok, okUnless, warn } from "../check.ts";

export const PERMISSIONS: Record<string, string> = {
  checks: "write",
  contents: "read",
  merge_queues: "read",
  metadata: "read",
  pull_requests: "read",
};
/** Only for a policy with `salvage` or `intake`. */
export const AUTOCOMMIT_PERMISSIONS: Record<string, string> = { contents: "write", pull_requests: "write" };
export const EVENTS = ["check_run", "check_suite", "merge_group", "pull_request", "push"];

const LEVELS = ["read", "write", "admin"];
const SETTINGS = 'the App\'s settings, under "Permissions & events"';
const rank = (level: string | undefined): number => LEVELS.indexOf(level ?? "");
const listed = (entries: [string, string | undefined][]): string => entries.map((it) => it.join(": ")).join(", ");

export function judgePermissions(granted: Record<string, string | undefined>, autoCommits: boolean): DoctorResult[] {
  const needed = autoCommits ? { ...PERMISSIONS, ...AUTOCOMMIT_PERMISSIONS } : PERMISSIONS;
  const missing = Object.entries(needed).filter(([name, level]) => rank(granted[name]) < rank(level));
  const excess = Object.entries(granted).filter(([name, level]) => rank(level) > rank(needed[name]));
  const problems: DoctorResult[] = [];
  if (missing.length > 0) {
    const fix = `Grant that in ${SETTINGS}, then accept the change on the installation.`;
    const why =
      autoCommits && missing.some(([name]) => name in AUTOCOMMIT_PERMISSIONS)
        ? ", so salvage and intake cannot land"
        : "";
    problems.push(...fail(`The installation lacks ${listed(missing)}${why}.`, fix));
  }
  if (excess.length > 0) problems.push(...warn(`More than it needs: ${listed(excess)}.`, `Lower that in ${SETTINGS}.`));
  return okUnless(problems, `${listed(Object.entries(needed))}.`);
}

export function judgeEvents(subscribed: string[]): DoctorResult[] {
  const missing = EVENTS.filter((event) => !subscribed.includes(event));
  if (missing.length === 0) return ok(`${EVENTS.join(", ")}.`);
  const [message, fix] = [`Not subscribed to ${missing.join(", ")}`, `Subscribe in ${SETTINGS}.`];
  return missing.every((event) => event.startsWith("check_"))
    ? warn(`${message}, so "Re-run" may do nothing.`, fix)
    : fail(`${message}, so checks wait for the next sweep.`, fix);
}

/** GitHub's record of its last delivery shows whether the address and the secret are right. */
export async function checkWebhook(api: GitHubApi): Promise<DoctorResult[]> {
  const [last] = (await unlessHidden(api.request("GET /app/hook/deliveries", { per_page: 1 })))?.data ?? [];
  const address = "The App's webhook must be active, and lead to /github/webhook on the running service.";
  if (!last) return warn("Cannot tell whether deliveries arrive: GitHub shows no recent one.", address);
  const what = `The last delivery (${last.event}, ${last.delivered_at})`;
  if (last.status_code >= 200 && last.status_code < 300) return ok(`${what} arrived.`);
  const fix = last.status_code === 401 ? "Give the App and HIGHWATER_GITHUB_WEBHOOK_SECRET the same secret." : address;
  return fail(`${what} failed: ${last.status}.`, `${fix} Then redeliver it from the App's "Advanced" page.`);
}
