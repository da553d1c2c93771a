import { OWN_BRANCH_PREFIX } from "../app/autocommit/intake.ts";
import { attributed } from "../core/ledger/attribution.ts";
import { addressOf } from "../core/ledger/ledger.ts";
import type { Step } from "../core/ledger/step.ts";
import { pinValue } from "../core/pins/value.ts";
import type { ReconcileContext } from "./context.ts";

const AUTOCOMMIT_BRANCH_PREFIX = `${OWN_BRANCH_PREFIX}landing/`;

/** The only branch that the service force-pushes. */
export function ownBranch(base: string): string {
  return AUTOCOMMIT_BRANCH_PREFIX + base;
}

/** For one of the service's own branches, the branch that it lands on. */
export function targetOfOwn(branch: string): string | undefined {
  return branch.startsWith(AUTOCOMMIT_BRANCH_PREFIX) ? branch.slice(AUTOCOMMIT_BRANCH_PREFIX.length) : undefined;
}

/** A key that is equal for steps which set the same pins to the same values. */
export function effectOf({ changes }: Pick<Step, "changes">): string {
  return JSON.stringify(changes.map(({ after }) => (after ? `${addressOf(after)}\0${pinValue(after)}` : "")).sort());
}

/**
 * Attributes the changes in the service's own commits to their original writers. A squash, rebase or merge queue
 * changes the id and author, so commits are matched by `effectOf`. With `hasLanded`, it also records them as landed.
 */
export async function attributeSent(
  context: ReconcileContext,
  base: string,
  steps: Step[],
  hasLanded: boolean,
): Promise<Step[]> {
  const { store, handle, lease } = context;
  const waiting = (await store.sentCommits()).filter(({ batch }) => batch.record.branch === base);
  if (waiting.length === 0) return steps;
  const result: Step[] = [];
  for (const step of steps) {
    const effect = effectOf(step);
    const sent = waiting.findLast((it) => it.effect === effect);
    const attribution = sent && (await handle.ledgers.store.attribution(sent.commit));
    if (sent && hasLanded) {
      await lease.confirm();
      await store.saveSentCommit({ ...sent, landedAs: step.commit });
      // Updates that still wait are compared with it under the id that landed.
      if (attribution) await handle.ledgers.store.saveAttribution(step.commit, attribution);
    }
    result.push(attribution ? attributed(step, attribution) : step);
  }
  return result;
}
