import { POLICY_FILE } from "../../core/policy/types.ts";
import type { RepositoryRow, UnguardedCause } from "../../infra/store/repository-store.ts";
import type { WatchProgress } from "../../infra/store/watch-store.ts";
import type { ExpiringAlert } from "./stuck.ts";

/** After this, the guard is taken to have been ended on purpose. */
const RETIRED_AFTER_MS = 30 * 24 * 60 * 60_000;

const CAUSES: Record<UnguardedCause, string> = {
  "no-policy": `its default branch has no ${POLICY_FILE}, and the hook is server-wide. Commit one to guard it again.`,
  uninstalled:
    'its hook was uninstalled. Run "highwater install" under the same name to guard it again, or "highwater forget" if another name has taken over.',
  "no-access":
    "the App or the service's account lost access to it, or it was archived or deleted. Give that access again.",
  "forge-off": "the service was started without the settings for its GitHub App or Gitea. Start it with them again.",
  "forge-failing": "GitHub or Gitea rejects the service's credentials, or keeps failing. The service's log says how.",
};

function alertOf(branch: string, since: number, text: string): ExpiringAlert {
  const expires = since + RETIRED_AFTER_MS;
  return { key: `unguarded:${branch}`, event: "unguarded", since, expires, text, details: { branch } };
}

/** One alert for the whole repository, or else one for each branch that still exists and is no longer guarded. */
export function unguardedAlerts(
  row: RepositoryRow | undefined,
  isUnguarded: boolean,
  branches: Map<string, WatchProgress>,
  now: number,
): ExpiringAlert[] {
  const what = isUnguarded
    ? "The repository is no longer guarded"
    : "Only its pull requests are checked, and pushes are no longer refused";
  const alerts = row?.unguarded
    ? [alertOf("", row.unguarded_since ?? now, `${what}: ${CAUSES[row.unguarded]}`)]
    : [...branches].flatMap(([branch, { unguardedSince, isDeleted }]) => {
        if (unguardedSince === undefined || isDeleted) return [];
        const fix = 'Add it there to guard it again. If it has been deleted, run "highwater sync".';
        const cause = 'it is not the default branch, and not in the policy\'s "branches".';
        return alertOf(branch, unguardedSince, `${branch} is no longer guarded: ${cause} ${fix}`);
      });
  return alerts.filter(({ expires }) => expires > now);
}
