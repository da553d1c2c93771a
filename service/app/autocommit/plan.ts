import type { Finding, PushJudgement } from "../../core/judge/finding.ts";
import type { Step } from "../../core/ledger/step.ts";
import { imageName } from "../../core/pins/image.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { pinValue } from "../../core/pins/value.ts";
import type { QueuedUpdates } from "../../infra/store/autocommit-store.ts";
import { type JudgeTarget, prepareJudge } from "../gate/prepare-judge.ts";
import { competingGroups, directionOn, type PlacedUpdate, type UpdateGroup } from "./groups.ts";

interface LeftOut {
  group: UpdateGroup;
  reason: string;
  /** When it will pass. Set only for intake, whose writers do not push a change again. */
  retryAt?: number;
}

export interface BatchPlan {
  /** Each holds only the items that change something. */
  chosen: UpdateGroup[];
  leftOut: LeftOut[];
  waitKeys: string[];
}

export function updatedPin({ update, current }: PlacedUpdate): PlacedPin {
  return { ...(current ?? update.before), tag: update.after.tag, digest: update.after.digest };
}

/**
 * Chooses the updates to land on the branch's current tip: for each pin, the highest that passes when judged as its own
 * writer's change.
 */
export async function planBatch(target: JudgeTarget, queue: QueuedUpdates[], now: number): Promise<BatchPlan> {
  const { ledger, policy } = target;
  const candidates = competingGroups(ledger, policy, queue).map((competing) =>
    competing.map(({ queued, items }) => ({ queued, items: items.filter(changesPin) })),
  );
  // Always enforce: even where the policy only warns, the service must not write a downgrade itself.
  const judge = (
    await prepareJudge(
      target,
      candidates.flat().map((group) => stepOf(group, now)),
    )
  ).enforcing("kinds");
  const plan: BatchPlan = { chosen: [], leftOut: [], waitKeys: [] };
  for (const competing of candidates) {
    for (const group of competing) {
      // The branch has it already, and the rest are lower or older.
      if (group.items.length === 0) break;
      const reason = group.items.map((item) => whyNotApplicable(item, group.queued, target)).find(Boolean);
      const leftOut = reason ? { reason } : whyRefused(group, judge.judgePush([stepOf(group, now)]), plan.waitKeys);
      if (!leftOut) {
        plan.chosen.push(group);
        break;
      }
      plan.leftOut.push({ group, ...leftOut });
    }
  }
  return plan;
}

function changesPin(item: PlacedUpdate): boolean {
  return !item.current || pinValue(item.current) !== pinValue(updatedPin(item));
}

/** The group as its writer would have pushed it. */
function stepOf({ queued, items }: UpdateGroup, now: number): Step {
  const changes = items.map((item) => ({ before: item.current, after: updatedPin(item) }));
  return { commit: "", writer: queued.writer, time: now, seen: true, changes };
}

function whyRefused(
  { queued }: UpdateGroup,
  judgement: PushJudgement,
  waitKeys: string[],
): Omit<LeftOut, "group"> | undefined {
  const refusals = judgement.findings.filter(({ level }) => level === "refuse");
  const [first] = refusals;
  if (!first) return undefined;
  waitKeys.push(...judgement.waitKeys);
  return {
    reason: `[${first.rule}] ${first.message}`,
    retryAt: queued.way === "intake" ? endOfWait(refusals) : undefined,
  };
}

/** When to retry, if at all. Waiting out a flap or a hold would only bring an old value back later. */
function endOfWait(refusals: Finding[]): number | undefined {
  const awaitsAllowAfter = refusals.some(({ rule }) => rule === "downgrade");
  const isWorthWaiting = ({ rule, retryAt }: Finding): boolean =>
    retryAt !== undefined && rule !== "hold" && (rule !== "flap" || awaitsAllowAfter);
  return refusals.every(isWorthWaiting)
    ? Math.max(...refusals.map(({ retryAt = "" }) => Date.parse(retryAt)))
    : undefined;
}

function whyNotApplicable(
  { update, current }: PlacedUpdate,
  { way, branch }: QueuedUpdates,
  { ledger, policy }: JudgeTarget,
): string | undefined {
  const { before, after, refusal } = update;
  if (refusal) return refusal;
  if (!current) return `${branch} no longer has this pin.`;
  const keepsImage = after.image === before.image && imageName(after.image) === imageName(current.image);
  if (after.image !== current.image && !keepsImage) return "It changes the image's name or registry.";
  if (!after.tag && current.tag) return "It removes the tag.";
  if (way === "intake") return undefined;
  const direction = directionOn(ledger, policy, current, current.tag, after.tag);
  if (direction === "down") return `It is below ${current.tag}, and only upgrades are salvaged.`;
  return direction !== "up" && pinValue(current) !== pinValue(before)
    ? "The pin has changed since that push."
    : undefined;
}
