// What Gitea's own records say of pushes and labels. They stand in for webhooks that are late or lost.

import { z } from "zod";
import { isRollbackLabel } from "../../app/gate/rollback-label.ts";
import { giteaTime } from "../../infra/gitea/repository.ts";
import type { ForgePush } from "../../infra/store/forge-store.ts";
import type { AddedLabel } from "../forge.ts";
import { payloadCommit } from "../webhook-payload.ts";

const user = z.object({ login: z.string() }).nullish();

export const timelineEntry = z.object({
  type: z.string(),
  body: z.string(),
  user,
  created_at: giteaTime,
  label: z.object({ name: z.string() }).nullish(),
});

export const activityEntry = z.object({
  id: z.number(),
  op_type: z.string(),
  ref_name: z.string(),
  content: z.string(),
  act_user: user,
  created: giteaTime,
});

type TimelineEntry = z.infer<typeof timelineEntry>;

const timelinePush = z.object({ is_force_push: z.boolean(), commit_ids: z.array(payloadCommit) });
const activityPush = z.object({ HeadCommit: z.object({ Sha1: payloadCommit }), CompareURL: z.string() });

/** Opening a pull request with a label records the label first, and the commits within this time. */
const OPENING_MS = 2000;

function embedded<T>(schema: z.ZodType<T>, json: string): T | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

function pushIn({ type, body }: TimelineEntry): { head: string | undefined; isForced: boolean } | undefined {
  const push = type === "pull_push" ? embedded(timelinePush, body) : undefined;
  return push && { head: push.commit_ids.at(-1), isForced: push.is_force_push };
}

/** Who brought a head into a pull request. */
export function senderInTimeline(timeline: TimelineEntry[], head: string): string | undefined {
  return timeline.findLast((entry) => pushIn(entry)?.head === head)?.user?.login;
}

/** A force push erases the earlier pushes from the timeline, and the labelled head is then not known from it. */
export function labelInTimeline(timeline: TimelineEntry[]): AddedLabel | undefined {
  const added = timeline.findLast(
    ({ type, body, label }) => type === "label" && body === "1" && isRollbackLabel(label),
  );
  if (!added) return undefined;
  const label = { by: added.user?.login, time: added.created_at };
  const earlier = timeline.slice(0, timeline.indexOf(added)).findLast(pushIn);
  if (earlier) return { ...label, head: pushIn(earlier)?.head };
  const first = timeline.find(pushIn);
  if (!first || first.user?.login !== label.by || first.created_at > label.time + OPENING_MS) return label;
  const push = pushIn(first);
  return push?.isForced ? label : { ...label, head: push?.head };
}

/** A branch's pushes, newest first. */
export function pushesInActivity(activity: z.infer<typeof activityEntry>[], branch: string): ForgePush[] {
  const own = activity
    .filter(({ op_type, ref_name }) => op_type === "commit_repo" && ref_name === `refs/heads/${branch}`)
    .sort((a, b) => b.id - a.id);
  return own.flatMap(({ content, act_user, created }, index) => {
    const push = embedded(activityPush, content);
    if (!push) return [];
    // An entry with no content marks a new branch, whose first push is compared with some other commit.
    const before = own[index + 1]?.content === "" ? "" : (/\/([0-9a-f]{40,64})\.\.\./.exec(push.CompareURL)?.[1] ?? "");
    return { before, after: push.HeadCommit.Sha1, pusher: act_user?.login, time: Math.min(created, Date.now()) };
  });
}
