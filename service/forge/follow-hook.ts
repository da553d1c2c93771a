// Following a repository whose hook judges each push. The hook moves the ledgers too, at any time.

import type { RepoState } from "../app/gate/repo-state.ts";
import { NeedsFreshTips } from "../app/gate/session.ts";
import type { Step } from "../core/ledger/step.ts";
import { RetryAt } from "../infra/jobs/jobs.ts";
import { fetchCommit, type ReconcileContext, sessionOf } from "./context.ts";
import { attributeSent } from "./own-branch.ts";

/** Read before a fetch, these tell its stale tips from a rewind. */
export async function ledgerLengths({ handle: { ledgers } }: ReconcileContext): Promise<Map<string, number>> {
  const lengths = new Map<string, number>();
  for (const branch of await ledgers.store.branches()) lengths.set(branch, (await ledgers.get(branch))?.length ?? 0);
  return lengths;
}

/** Brings the ledgers up to the forge's branches, and judges nothing a second time. */
export async function followBesideHook(
  context: ReconcileContext,
  tips: Map<string, string>,
  knownLengths: Map<string, number>,
): Promise<RepoState> {
  const { gate, handle, store, lease } = context;
  const gone: string[] = [];
  for (const branch of knownLengths.keys()) {
    const tip = (await handle.ledgers.get(branch))?.tip;
    if (tip && tips.has(branch) && !(await fetchCommit(context, tip))) gone.push(tip);
  }
  const session = sessionOf(context, tips, gone);
  const state = await gate.catchUp({ ...session, view: { ...session.view, knownLengths } }).catch((error: unknown) => {
    throw error instanceof NeedsFreshTips ? new RetryAt(error.message, Date.now()) : error;
  });
  await findSentCommits(context, state);
  await lease.confirm();
  await store.saveProgress({ branches: [...tips.keys()] });
  return state;
}

/** Records which of the service's own commits have landed since they were made. */
async function findSentCommits(context: ReconcileContext, { ledgers }: RepoState): Promise<void> {
  for (const { commit, batch } of await context.store.sentCommits()) {
    const ledger = ledgers.get(batch.record.branch);
    if (!ledger || !(await fetchCommit(context, commit))) continue;
    const [sent] = await context.clone.repository.commits([commit]);
    const start = ledger.positionOf(sent?.parents[0] ?? "") ?? ledger.length;
    const steps: Step[] = [];
    for (let entry = ledger.last; entry && entry.position > start; entry = entry.previous) steps.unshift(entry.step);
    await attributeSent(context, batch.record.branch, steps, true);
  }
}
