import { unlessHidden } from "../../infra/github/app.ts";
import type { ReconcileContext } from "../context.ts";
import { type ForgePush, ROLLBACK_LABEL } from "./repo.ts";

/** The latest pushes to a branch, by GitHub's own record. It stands in for deliveries that are late or lost. */
export async function recentPushes(
  { api, site }: ReconcileContext,
  branch: string,
): Promise<(ForgePush & { before: string })[]> {
  const { owner, repo } = site;
  const reply = await unlessHidden(
    api.request("GET /repos/{owner}/{repo}/activity", { owner, repo, ref: `refs/heads/${branch}`, per_page: 100 }),
  );
  return (reply?.data ?? []).map(({ before, after, actor, timestamp }) => ({
    before: before.replace(/^0+$/, ""),
    after: after.replace(/^0+$/, ""),
    pusher: actor?.login,
    time: Math.min(Date.parse(timestamp) || Date.now(), Date.now()),
  }));
}

/** Who last added the rollback label. Deliveries can be lost, so GitHub's own record comes first. */
export async function labellerOf({ api, site, notes }: ReconcileContext, pull: number): Promise<string | undefined> {
  const { owner, repo } = site;
  const events = await unlessHidden(
    api.paginate("GET /repos/{owner}/{repo}/issues/{issue_number}/events", {
      owner,
      repo,
      issue_number: pull,
      per_page: 100,
    }),
  );
  const last = events?.findLast(
    (event) => event.event === "labeled" && "label" in event && event.label.name.toLowerCase() === ROLLBACK_LABEL,
  );
  return last ? last.actor?.login : notes.labellers.get(String(pull));
}
