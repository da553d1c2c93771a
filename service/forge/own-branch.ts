import { OWN_BRANCH_PREFIX } from "../app/autocommit/intake.ts";
import { addressOf } from "../app/autocommit/updates.ts";
import { attributed } from "../core/ledger/attribution.ts";
import type { Step } from "../core/ledger/step.ts";
import { pinValue } from "../core/pin-state/value-change.ts";
import type { ReconcileContext } from "./context.ts";

const LANDING_PREFIX = `${OWN_BRANCH_PREFIX}landing/`;

/** The only branch that the service forces. */
export function ownBranch(base: string): string {
  return LANDING_PREFIX + base;
}

/** For one of the service's own branches, the branch that it lands on. */
export function targetOfOwn(branch: string): string | undefined {
  return branch.startsWith(LANDING_PREFIX) ? branch.slice(LANDING_PREFIX.length) : undefined;
}

/** Equal for steps that give the same pins the same values. */
export function effectOf({ changes }: Pick<Step, "changes">): string {
  return JSON.stringify(changes.map(({ after }) => (after ? `${addressOf(after)}\0${pinValue(after)}` : "")).sort());
}

/**
 * A squash, a rebase or a queue gives the service's commit another id and author, so it is known by what it does.
 * Its changes count as their original writers'. With `hasLanded`, notes that it has.
 */
export async function asOwn(round: ReconcileContext, base: string, steps: Step[], hasLanded: boolean): Promise<Step[]> {
  const { notes, guarded } = round;
  const waiting = [...(await notes.sent.all())].filter(([, { settlement }]) => settlement.record.branch === base);
  if (waiting.length === 0) return steps;
  const result: Step[] = [];
  for (const step of steps) {
    const effect = effectOf(step);
    const [commit, sent] = waiting.findLast(([, it]) => it.effect === effect) ?? [];
    const attribution = commit && (await guarded.ledgers.store.attributions.get(commit));
    if (commit && sent && hasLanded) await notes.sent.set(commit, { ...sent, landedAs: step.commit });
    result.push(attribution ? attributed(step, attribution) : step);
  }
  return result;
}
