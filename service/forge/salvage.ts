import { markSalvaged, salvageableAddresses, salvageUpdates } from "../app/autocommit/salvage.ts";
import type { BranchDecision } from "../app/gate/decide.ts";
import { withPusher } from "../app/gate/pull-request.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { messageOf } from "../core/errors.ts";
import { verdictOf } from "../core/judge/finding.ts";
import { changeText } from "../core/judge/text.ts";
import { addressOf } from "../core/ledger/ledger.ts";
import { MAX_LISTED } from "../core/limits.ts";
import { RetryAt } from "../infra/jobs/jobs.ts";
import { updateAsChange } from "../infra/store/autocommit-store.ts";
import type { SalvagedPull } from "../infra/store/forge-store.ts";
import { idOf } from "../infra/store/ids.ts";
import type { MergeCandidate, ReconcileContext } from "./context.ts";
import { targetOfOwn } from "./own-branch.ts";
import { reportedPushes } from "./pushes.ts";

/** Looks up who pushed each head. Salvage needs that, since anyone can open a pull request for another's commit. */
export async function withHeadPushers(
  context: ReconcileContext,
  candidates: MergeCandidate[],
): Promise<MergeCandidate[]> {
  const result: MergeCandidate[] = [];
  for (const candidate of candidates) result.push({ ...candidate, headPusher: await headPusherOf(context, candidate) });
  return result;
}

async function headPusherOf(
  context: ReconcileContext,
  { subject, head, branch, below }: MergeCandidate,
): Promise<string | undefined> {
  // Salvaging an upper layer of a stack would land the lower ones' changes past their reviews.
  if (below || branch === undefined || targetOfOwn(branch) !== undefined) return undefined;
  const { forge, store, handle, log } = context;
  const { pusher: stored } = await store.pullHead(Number(subject), head);
  if (stored) return stored;
  try {
    const recorded = stored === undefined ? await forge.recentPushes(branch) : [];
    const pusher = [...recorded, ...(await reportedPushes(context, branch))].find(
      ({ after }) => after === head,
    )?.pusher;
    await store.savePusher(Number(subject), head, pusher ?? "");
    return pusher;
  } catch (error) {
    if (error instanceof RetryAt) throw error;
    log.warn({ repository: handle.name, branch, cause: messageOf(error) }, "cannot tell who pushed");
    return undefined;
  }
}

/** Queues the passing changes of a refused pull request, once for each head. Returns sentences for its check. */
export async function salvagePull(
  context: ReconcileContext,
  state: RepoState,
  candidate: MergeCandidate,
  decision: BranchDecision,
): Promise<string[]> {
  if (!candidate.headPusher) return [];
  const { head, base, label } = candidate;
  // The label calls all of this head a rollback, whether or not it counts as one.
  if (label?.head === head) await withdrawSalvage(context, candidate);
  if (label?.head === head || verdictOf(decision.findings) !== "refuse") return [];
  const salvaged =
    (await context.store.salvaged(head, base)) ?? (await queueSalvage(context, state, candidate, decision));
  if (!salvaged) return [];
  await context.store.saveSalvaged(head, base, salvaged);
  markSalvaged(decision, new Set(salvaged.addresses));
  return salvaged.sentences;
}

/** Drops what still waits of a head's salvage. */
async function withdrawSalvage(
  { store, autoCommits, lease }: ReconcileContext,
  { head, base }: MergeCandidate,
): Promise<void> {
  const id = salvageId(head, base);
  if (!(await autoCommits.queued()).some((queued) => queued.id === id)) return;
  await lease.confirm();
  await store.saveSalvaged(head, base, { addresses: [], sentences: [] });
  await autoCommits.dequeue(id);
}

function salvageId(head: string, base: string): string {
  return idOf("salvage", head, base);
}

async function queueSalvage(
  { handle, autoCommits, lease }: ReconcileContext,
  state: RepoState,
  { head, base, headPusher: pusher }: MergeCandidate,
  decision: BranchDecision,
): Promise<SalvagedPull | undefined> {
  const steps = withPusher(decision.steps, pusher);
  const queued = salvageUpdates(state.policy, { ...decision, steps, id: salvageId(head, base) });
  const addresses = queued && (await salvageableAddresses(handle, state, queued));
  if (!queued || !addresses?.size) return undefined;
  await lease.confirm();
  await autoCommits.enqueue(queued);
  const changes = queued.updates.filter(({ after }) => addresses.has(addressOf(after))).map(updateAsChange);
  const sentences = changes.slice(0, MAX_LISTED).map((it) => `Salvaged, in a commit of its own: ${changeText(it)}`);
  if (changes.length > MAX_LISTED) sentences.push(`${changes.length - MAX_LISTED} more are salvaged with them.`);
  return { addresses: [...addresses], sentences };
}
