import type { Ledger } from "../../core/ledger/ledger.ts";
import { isUnseenRewind, type Step } from "../../core/ledger/step.ts";
import { isGuarded } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { policyInForce } from "../../core/policy-file/in-force.ts";
import { lookBackOf } from "../../core/rules/index.ts";
import { Excerpt } from "../history/excerpt.ts";
import { readPushed } from "./judge-commits.ts";
import { policyBranchOf, type RepoState } from "./repo-state.ts";
import { OverLimit, type Push, type RepoSession } from "./session.ts";

/**
 * A state that gives this one push the verdict of the whole ledgers, without loading them. Undefined unless the push is
 * a usual one: it moves at most one guarded branch, from the tip that the gate knows.
 */
export async function excerptState(session: RepoSession, push: Push): Promise<RepoState | undefined> {
  const { rereads } = session.handle.ledgers.store;
  const generation = await rereads.generation();
  const state = await stateUnder(session, generation, push).catch((error) => {
    // It is logged as a decision when the push is judged.
    if (error instanceof OverLimit) return undefined;
    throw error;
  });
  // A reread that ended meanwhile may have replaced some of what was loaded.
  return state && generation === (await rereads.generation()) ? state : undefined;
}

async function stateUnder(session: RepoSession, generation: number, push: Push): Promise<RepoState | undefined> {
  const { defaultBranch } = session.view;
  const policyBranch = policyBranchOf(session.view);
  const policyExcerpt = await excerptAtHostTip(session, generation, policyBranch);
  if (!policyExcerpt) return undefined;
  const policyLedger = await policyExcerpt.ledgerFor([]);
  const inForce = policyInForce(policyLedger.policy, session.handle.basePolicy);
  const { policy } = inForce;
  const state = { ...inForce, defaultBranch, generation, policyBranch, policyLedger, ledgers: new Map() };

  const [update, ...others] = push.updates.filter(({ branch }) => isGuarded(policy, branch, defaultBranch));
  if (!update) return state;
  const { branch, old, tip } = update;
  if (others.length > 0 || old === undefined || tip === undefined) return undefined;
  const excerpt = branch === policyBranch ? policyExcerpt : await excerptAtHostTip(session, generation, branch);
  if (excerpt?.tip !== old) return undefined;
  const pushed = await readPushed(session, old, tip, policy.pins, { branch });
  const ledger = await ledgerToJudge(excerpt, policy, pushed, push.time ?? Date.now());
  return ledger && { ...state, ledgers: new Map([[branch, ledger]]), pushed };
}

/** Undefined if a rule may need more than the history of the pushed files and the latest steps. */
export async function ledgerToJudge(
  excerpt: Excerpt,
  policy: Policy,
  pushed: Step[],
  now: number,
): Promise<Ledger | undefined> {
  const lookBack = lookBackOf(policy);
  const recent = lookBack > 0 ? excerpt.stepsSince(now - lookBack) : [];
  // What an unseen rewind means for a pin depends on the commits that it lost, whichever files they changed.
  if (!recent || excerpt.forcedSteps.some(isUnseenRewind)) return undefined;
  return excerpt.ledgerFor([...recent, ...pushed]);
}

/** If the host shows the tip of an accepted push, that push is recorded first, as another replica might have done. */
async function excerptAtHostTip(
  session: RepoSession,
  generation: number,
  branch: string,
): Promise<Excerpt | undefined> {
  const { store } = session.handle.ledgers;
  const tip = session.view.tips.get(branch);
  const excerpt = await Excerpt.open(store, generation, branch);
  if (!excerpt || excerpt.tip === tip) return excerpt;
  const [landed, ...rivals] = (await store.acceptedOn(branch, excerpt.tip)).filter((push) => push.tip === tip);
  if (!landed || rivals.length > 0) return undefined;
  // With a rewind, the branch may have been at this tip before, and the view may be from then.
  if (excerpt.forcedSteps.length > 0 || landed.steps.some(({ forced }) => forced)) return undefined;
  await store.append(branch, excerpt.segments, excerpt.tip, landed);
  const moved = await Excerpt.open(store, generation, branch);
  return moved?.tip === tip ? moved : undefined;
}
