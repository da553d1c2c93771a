import type { PushJudgement } from "../../core/judge/finding.ts";
import type { Step } from "../../core/ledger/step.ts";
import { stateAfter } from "../../core/pin-state/pin-state.ts";
import { valueChangeOf } from "../../core/pin-state/value-change.ts";
import { imageName } from "../../core/pins/image.ts";
import { pinValue } from "../../core/pins/value.ts";
import type { QueuedUpdates } from "../../infra/store/autocommit-store.ts";
import { takingTurns } from "../../infra/turns.ts";
import { type Judge, type JudgeTarget, prepareJudge } from "../gate/prepare-judge.ts";
import { competingGroups, GroupOrder, type PlacedUpdate, type UpdateGroup, updatedPin } from "./groups.ts";
import { type Attributions, LaterChanges } from "./later-changes.ts";
import { endOfWait } from "./waits.ts";

interface LeftOut {
  group: UpdateGroup;
  reason: string;
  /** When it will pass. Set only for intake, whose writers do not push a change again. */
  retryAt?: number;
}

interface Planning {
  target: JudgeTarget;
  judge: Judge;
  order: GroupOrder;
  laterChanges: LaterChanges;
}

export interface BatchPlan {
  /** Each holds only the items that change something. */
  chosen: UpdateGroup[];
  leftOut: LeftOut[];
  waitKeys: string[];
}

/**
 * Chooses the updates to land on the branch's current tip: for each pin, the highest that passes when judged as its own
 * writer's change.
 */
export async function planBatch(
  target: JudgeTarget,
  attributions: Attributions,
  queue: QueuedUpdates[],
  now: number,
): Promise<BatchPlan> {
  const { ledger } = target;
  const changing = ({ queued, items }: UpdateGroup): UpdateGroup => ({ queued, items: items.filter(changesPin) });
  const groups = competingGroups(ledger, queue);
  const steps = groups.flat().map((group) => stepOf(changing(group), now));
  // Always enforce: even where the policy only warns, the service must not write a downgrade itself.
  const judge = (await prepareJudge(target, steps)).enforcing("kinds");
  const order = new GroupOrder(ledger, judge);
  const candidates = groups.map((competing) => order.ranked(competing).map(changing));
  const laterChanges = await LaterChanges.load(ledger, attributions, queue);
  const plan: BatchPlan = { chosen: [], leftOut: [], waitKeys: [] };
  for (const competing of candidates) {
    for (const group of competing) {
      // The branch has it already, and the rest are lower or older.
      if (group.items.length === 0) break;
      const reason = group.items
        .map((item) => whyNotApplicable(item, group, { target, judge, order, laterChanges }))
        .find(Boolean);
      const leftOut = reason
        ? { reason }
        : whyRefused(group, await takingTurns(judge.judgingPush([stepOf(group, now)])), plan.waitKeys);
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
    retryAt: queued.way === "intake" ? endOfWait(refusals, queued.time, Date.now()) : undefined,
  };
}

function whyNotApplicable(
  item: PlacedUpdate,
  group: UpdateGroup,
  { target, judge, order, laterChanges }: Planning,
): string | undefined {
  const { update, current } = item;
  const { before, after, refusal } = update;
  const { queued } = group;
  if (refusal) return refusal;
  if (!current) return `${queued.branch} no longer has this pin.`;
  const keepsImage = after.image === before.image && imageName(after.image) === imageName(current.image);
  if (after.image !== current.image && !keepsImage) return "It changes the image's name or registry.";
  if (!after.tag && current.tag) return "It removes the tag.";
  if (isDeclared(item, queued, target, judge))
    return `It is a declared rollback. Push it to ${queued.branch} by itself.`;
  const direction = order.directionOf(group, item);
  const isSalvage = queued.way === "salvage";
  if (direction === "up") return undefined;
  if (direction === "down")
    return isSalvage ? `It is below ${current.tag}, and only upgrades are salvaged.` : undefined;
  // An intake branch falls behind its target, so only for salvage is `before` what the target had.
  const hasChanged = (isSalvage && pinValue(current) !== pinValue(before)) || laterChanges.has(queued, update, current);
  return hasChanged ? "The pin has changed since that push." : undefined;
}

/** The service's commit would drop the declaration and its hold. This does not ask whether `rollbackBy` permits it. */
function isDeclared(
  item: PlacedUpdate,
  { writer, time }: QueuedUpdates,
  { ledger, policy }: JudgeTarget,
  { provenance }: Judge,
): boolean {
  const { declared, subjects } = item.update;
  if (declared !== undefined) return true;
  if (!subjects) return false;
  const changes = [{ before: item.current, after: updatedPin(item), subjects }];
  const [event] = ledger.fork().append({ commit: "", writer, time, changes }).events;
  return (
    !!event?.previous &&
    !!stateAfter(policy, event.previous, provenance).declarationOf(valueChangeOf(policy, event, provenance))
  );
}
