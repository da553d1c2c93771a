import { salvagedBy } from "../app/autocommit/from-hook.ts";
import { salvageUpdates } from "../app/autocommit/salvage.ts";
import { addressOf, landingNotes, updateAsChange } from "../app/autocommit/updates.ts";
import type { BranchDecision } from "../app/gate/decide.ts";
import type { RepoState } from "../app/gate/repo-state.ts";
import { messageOf } from "../core/errors.ts";
import { verdictOf } from "../core/judge/finding.ts";
import { changeText } from "../core/judge/text.ts";
import { RetryAt } from "../infra/jobs/jobs.ts";
import { idOf } from "../infra/store/ids.ts";
import type { MergeCandidate } from "./candidates.ts";
import type { ReconcileContext } from "./context.ts";
import { recentPushes } from "./github/activity.ts";
import type { SalvagedPull } from "./github/repo.ts";
import { deliveredPushes } from "./intake.ts";
import { targetOfOwn } from "./own-branch.ts";

const SHOWN_CHANGES = 20;

/** Opening a pull request for another's commit is not pushing it, so salvage needs the push itself. */
export async function withHeadPushers(round: ReconcileContext, proposals: MergeCandidate[]): Promise<MergeCandidate[]> {
  const result: MergeCandidate[] = [];
  for (const proposal of proposals) result.push({ ...proposal, headPusher: await headPusherOf(round, proposal) });
  return result;
}

async function headPusherOf(
  round: ReconcileContext,
  { subject, head, branch }: MergeCandidate,
): Promise<string | undefined> {
  if (branch === undefined || targetOfOwn(branch) !== undefined) return undefined;
  const key = `${subject} ${head} pushed`;
  const noted = await round.notes.pushers.get(key);
  if (noted) return noted;
  try {
    const recorded = noted === undefined ? await recentPushes(round, branch) : [];
    const pusher = [...recorded, ...(await deliveredPushes(round, branch))].find(({ after }) => after === head)?.pusher;
    await round.notes.pushers.set(key, pusher ?? "");
    return pusher;
  } catch (error) {
    if (error instanceof RetryAt) throw error;
    round.gate.log.warn({ repository: round.guarded.name, branch, cause: messageOf(error) }, "cannot tell who pushed");
    return undefined;
  }
}

/** Offers the passing part of a refused pull request, once for each head. Gives sentences for its check. */
export async function salvagePull(
  round: ReconcileContext,
  known: RepoState,
  proposal: MergeCandidate,
  ruling: BranchDecision,
): Promise<string[]> {
  if (!proposal.headPusher || verdictOf(ruling.findings) !== "refuse") return [];
  const key = `${proposal.head} ${proposal.base}`;
  const note = (await round.notes.salvaged.get(key)) ?? (await offer(round, known, proposal, ruling));
  if (!note) return [];
  await round.notes.salvaged.set(key, note);
  for (const change of ruling.passing) {
    if (note.addresses.includes(addressOf({ file: change.file, key: change.pin }))) change.salvaged = true;
  }
  return note.sentences;
}

async function offer(
  { gate, guarded }: ReconcileContext,
  { policy, ledgers }: RepoState,
  { head, base, headPusher: pusher }: MergeCandidate,
  ruling: BranchDecision,
): Promise<SalvagedPull | undefined> {
  const steps = ruling.steps.map((step) => ({ ...step, writer: { ...step.writer, pusher } }));
  const made = salvageUpdates(policy, { ...ruling, steps, id: idOf("salvage", head, base) });
  const addresses = made && salvagedBy(made, ledgers.get(base), policy);
  if (!made || !addresses?.size) return undefined;
  await landingNotes(gate.database, guarded.name).offers.set(made.id, made);
  const changes = made.updates.filter(({ after }) => addresses.has(addressOf(after))).map(updateAsChange);
  const sentences = changes.slice(0, SHOWN_CHANGES).map((it) => `Salvaged, in a commit of its own: ${changeText(it)}`);
  if (changes.length > SHOWN_CHANGES) sentences.push(`${changes.length - SHOWN_CHANGES} more are salvaged with them.`);
  return { addresses: [...addresses], sentences };
}
