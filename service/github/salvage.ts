import { messageOf } from "../errors.ts";
import type { Ruling } from "../gate/decide.ts";
import type { Survey } from "../gate/survey.ts";
import { RetryAt } from "../jobs/jobs.ts";
import { salvagedBy } from "../landing/from-hook.ts";
import { addressOf, landingNotes, wishAsChange } from "../landing/offers.ts";
import { salvageOffer } from "../landing/salvage.ts";
import { changeText } from "../report/text.ts";
import { verdictOf } from "../rules/finding.ts";
import { idOf } from "../store/ids.ts";
import { recentPushes } from "./activity.ts";
import { targetOfOwn } from "./own-branch.ts";
import type { Proposal } from "./proposals.ts";
import type { Round } from "./round.ts";
import { deliveredPushes } from "./side-pushes.ts";
import type { SalvageNote } from "./site.ts";

const SHOWN_CHANGES = 20;

/** Opening a pull request for another's commit is not pushing it, so salvage needs the push itself. */
export async function withHeadPushers(round: Round, proposals: Proposal[]): Promise<Proposal[]> {
  const result: Proposal[] = [];
  for (const proposal of proposals) result.push({ ...proposal, headPusher: await headPusherOf(round, proposal) });
  return result;
}

async function headPusherOf(round: Round, { subject, head, branch }: Proposal): Promise<string | undefined> {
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
export async function salvagePull(round: Round, known: Survey, proposal: Proposal, ruling: Ruling): Promise<string[]> {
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
  { gate, guarded }: Round,
  { policy, ledgers }: Survey,
  { head, base, headPusher: pusher }: Proposal,
  ruling: Ruling,
): Promise<SalvageNote | undefined> {
  const steps = ruling.steps.map((step) => ({ ...step, writer: { ...step.writer, pusher } }));
  const made = salvageOffer(policy, { ...ruling, steps, id: idOf("salvage", head, base) });
  const addresses = made && salvagedBy(made, ledgers.get(base), policy);
  if (!made || !addresses?.size) return undefined;
  await landingNotes(gate.database, guarded.name).offers.set(made.id, made);
  const changes = made.wishes.filter(({ after }) => addresses.has(addressOf(after))).map(wishAsChange);
  const sentences = changes.slice(0, SHOWN_CHANGES).map((it) => `Salvaged, in a commit of its own: ${changeText(it)}`);
  if (changes.length > SHOWN_CHANGES) sentences.push(`${changes.length - SHOWN_CHANGES} more are salvaged with them.`);
  return { addresses: [...addresses], sentences };
}
