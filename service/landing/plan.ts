import type { Ledger } from "../history/ledger.ts";
import type { Step } from "../history/step.ts";
import { imageName } from "../pins/image.ts";
import type { PlacedPin } from "../pins/types.ts";
import { enforcing } from "../policy/enforcing.ts";
import type { Hearing } from "../rules/case.ts";
import type { Finding } from "../rules/finding.ts";
import { judgePush } from "../rules/judge.ts";
import { pinValue } from "../rules/move.ts";
import { type Bundle, directionOn, type Item, rivalBundles } from "./bundles.ts";
import type { Offer } from "./offers.ts";

export interface LeftOut {
  bundle: Bundle;
  reason: string;
  /** It will pass at this time, and nobody will offer it again. */
  retryAt?: number;
}

export interface Plan {
  /** Each holds only the items that change something. */
  chosen: Bundle[];
  leftOut: LeftOut[];
  waitKeys: string[];
}

type Rules = Omit<Hearing, "landed">;

export function targetOf({ wish, current }: Item): PlacedPin {
  return { ...(current ?? wish.before), tag: wish.after.tag, digest: wish.after.digest };
}

/** Which wishes land on the branch as it is now: for each pin the highest that passes, as its own writer's change. */
export function planLanding(ledger: Ledger, given: Rules, offers: Offer[], now: number): Plan {
  // Warn mode lets people's pushes through. It is no reason for the service to write a downgrade itself.
  const rules = { ...given, policy: enforcing(given.policy) };
  const plan: Plan = { chosen: [], leftOut: [], waitKeys: [] };
  for (const rivals of rivalBundles(ledger, rules.policy, offers)) {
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
  bundle: Bundle,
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
  { wish, current }: Item,
  { way, branch }: Offer,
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
