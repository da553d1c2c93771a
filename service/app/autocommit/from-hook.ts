import { changeText } from "../../core/judge/text.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import type { Policy } from "../../core/policy/types.ts";
import { matchesPusher } from "../../core/policy/writers.ts";
import type { PushDecision } from "../gate/decide.ts";
import type { Gate } from "../gate/gate.ts";
import type { RepoState } from "../gate/repo-state.ts";
import type { Push } from "../gate/session.ts";
import { intakesOf, noteSidePush } from "./intake.ts";
import { planBatch } from "./plan.ts";
import { canPush, usesAutoCommit } from "./push-url.ts";
import { salvageUpdates } from "./salvage.ts";
import { AUTOCOMMIT_JOB, addressOf, landingNotes, type QueuedUpdates, updateAsChange } from "./updates.ts";

const NO_WAY_TO_PUSH = 'the service has no push URL for this repository. Set one with "highwater install --push-url".';

/** After a push has landed: notes its intake branches. */
export async function noteIntake(
  gate: Gate,
  repository: string,
  policy: Policy,
  { updates, pusher, key }: Push,
): Promise<void> {
  for (const { branch, old, tip } of updates) {
    if (!tip || intakesOf(policy, branch).length === 0) continue;
    await noteSidePush(landingNotes(gate.database, repository), { branch, old, tip, pusher, key, time: Date.now() });
    await gate.jobs.add(AUTOCOMMIT_JOB, repository);
  }
}

/** A push to an intake branch always passes, so its pusher must be told when nothing will come of it. */
export async function intakeWarnings(
  { database }: Gate,
  repository: string,
  policy: Policy,
  { updates, pusher }: Push,
): Promise<string[]> {
  const lines: string[] = [];
  for (const { branch, tip } of updates) {
    const intakes = tip ? intakesOf(policy, branch) : [];
    if (intakes.length === 0) continue;
    const warning = `highwater: warning: ${branch} is an intake branch, but`;
    if (!intakes.some(({ by }) => matchesPusher(by, pusher))) {
      lines.push(`${warning} its "by" does not name ${pusher ?? "an unknown pusher"}, so this push lands nowhere.`);
    } else if (!(await canPush(database, repository))) lines.push(`${warning} ${NO_WAY_TO_PUSH}`);
  }
  return lines;
}

/** The addresses of the pins that an offer would land now. */
export function salvagedBy(offer: QueuedUpdates, ledger: Ledger | undefined, policy: Policy): Set<string> {
  const { chosen = [] } = ledger ? planBatch(ledger, { policy }, [offer], Date.now()) : {};
  return new Set(chosen.flatMap(({ items }) => items.map(({ wish }) => addressOf(wish.after))));
}

/** After a refusal: offers what passed for salvage, and marks it on each ruling. Adds what there is to say of it. */
export async function salvageRefused(
  gate: Gate,
  repository: string,
  known: RepoState,
  { branches: rulings }: PushDecision,
): Promise<void> {
  if (!usesAutoCommit(known.policy)) return;
  const notes = landingNotes(gate.database, repository);
  const waiting = [...(await notes.offers.all()).values()].filter(({ way }) => way === "intake");
  for (const ruling of rulings) {
    const own = waiting.filter(({ branch }) => branch === ruling.branch);
    const wait = formatDuration(Math.max(0, Math.min(...own.map(({ due }) => due)) - Date.now()));
    const said = own.flatMap(({ updates: wishes }) =>
      wishes.map((wish) => `  Waiting in a batch, due in ${wait}: ${changeText(updateAsChange(wish))}`),
    );
    ruling.remarks = said;
    const offer = salvageUpdates(known.policy, ruling);
    if (!offer) continue;
    if (!(await canPush(gate.database, repository))) {
      said.push(`  Nothing is salvaged: ${NO_WAY_TO_PUSH}`);
      continue;
    }
    const salvaged = salvagedBy(offer, known.ledgers.get(ruling.branch), known.policy);
    for (const change of ruling.passing)
      if (salvaged.has(addressOf({ file: change.file, key: change.pin }))) change.salvaged = true;
    await notes.offers.set(offer.id, offer);
    await gate.jobs.add(AUTOCOMMIT_JOB, repository);
  }
}
