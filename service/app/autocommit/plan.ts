import type { Finding } from "../../core/judge/finding.ts";
import { judgePush } from "../../core/judge/judge.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import { pinValue } from "../../core/pin-state/value-change.ts";
import { imageName } from "../../core/pins/image.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { enforcing } from "../../core/policy/settings.ts";
import type { JudgeContext } from "../../core/rules/rule.ts";
import { competingGroups, directionOn, type PlacedUpdate, type UpdateGroup } from "./groups.ts";
import type { QueuedUpdates } from "./updates.ts";

export interface LeftOut {
  bundle: UpdateGroup;
  reason: string;
  /** It will pass at this time, and nobody will offer it again. */
  retryAt?: number;
}

export interface BatchPlan {
  /** Each holds only the items that change something. */
  chosen: UpdateGroup[];
  leftOut: LeftOut[];
  waitKeys: string[];
}

type Rules = Omit<JudgeContext, "landed">;

export function targetOf({ wish, current }: PlacedUpdate): PlacedPin {
  return { ...(current ?? wish.before), tag: wish.after.tag, digest: wish.after.digest };
}

/** Which wishes land on the branch as it is now: for each pin the highest that passes, as its own writer's change. */
export function planBatch(ledger: Ledger, given: Rules, offers: QueuedUpdates[], now: number): BatchPlan {
  // Warn mode lets people's pushes through. It is no reason for the service to write a downgrade itself.
  const rules = { ...given, policy: enforcing(given.policy) };
  const plan: BatchPlan = { chosen: [], leftOut: [], waitKeys: [] };
  for (const rivals of competingGroups(ledger, rules.policy, offers)) {
    for (const { offer, items: all } of rivals) {
      const items = all.filter((item) => !item.current || pinValue(item.current) !== pinValue(targetOf(item)));
      // The branch has it already, and the rest are lower or older.
      if (items.length === 0) break;
      const bundle = { offer, items };
      const objection = objectionTo(bundle, ledger, rules, now, plan.waitKeys);
      if (!objection) {
        plan.chosen.push(bundle);
        break;
      }
      plan.leftOut.push({ bundle, ...objection });
    }
  }
  return plan;
}

function objectionTo(
  bundle: UpdateGroup,
  ledger: Ledger,
  rules: Rules,
  now: number,
  waitKeys: string[],
): Omit<LeftOut, "bundle"> | undefined {
  const { offer, items } = bundle;
  const reason = items.map((item) => obstacleTo(item, offer, ledger, rules)).find(Boolean);
  if (reason) return { reason };
  const changes = items.map((item) => ({ before: item.current, after: targetOf(item) }));
  const step: Step = { commit: "", writer: offer.writer, time: now, seen: true, changes };
  const judgement = judgePush(ledger, [step], rules);
  const refusals = judgement.findings.filter(({ level }) => level === "refuse");
  const [first] = refusals;
  if (!first) return undefined;
  waitKeys.push(...judgement.waitKeys);
  return {
    reason: `[${first.rule}] ${first.message}`,
    retryAt: offer.way === "intake" ? endOfWait(refusals) : undefined,
  };
}

/** Waiting out a flap or a hold would only bring an old value back later. */
function endOfWait(refusals: Finding[]): number | undefined {
  const isWithdrawal = refusals.some(({ rule }) => rule === "downgrade");
  const isWorthWaiting = ({ rule, retryAt }: Finding): boolean =>
    retryAt !== undefined && rule !== "hold" && (rule !== "flap" || isWithdrawal);
  return refusals.every(isWorthWaiting)
    ? Math.max(...refusals.map(({ retryAt = "" }) => Date.parse(retryAt)))
    : undefined;
}

function obstacleTo(
  { wish, current }: PlacedUpdate,
  { way, branch }: QueuedUpdates,
  ledger: Ledger,
  { policy }: Rules,
): string | undefined {
  const { before, after, refusal } = wish;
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
