import { shortId } from "../../core/format/values.ts";
import { groupBy } from "../../core/group-by.ts";
import { changeBetween, type PassingChange } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import type { LedgerEntry, PinEvent } from "../../core/ledger/ledger.ts";
import { isPermitted } from "../../core/pin-state/declaration.ts";
import { stateWith } from "../../core/pin-state/status.ts";
import {
  directionOf,
  type Rollback,
  setsValue,
  type ValueChange,
  valueChangeOf,
} from "../../core/pin-state/value-change.ts";
import { isJudged } from "../../core/policy/settings.ts";
import type { WatchedBranch } from "./pin-table.ts";

/** A change that people should hear of, and whose doing it was. */
interface Notable {
  event: PinEvent;
  by: string;
  reason?: string;
}

/** A step's rollbacks and the holds that it ended, which both the alerts and the audit list are made from. */
export interface NotableStep {
  branch: string;
  entry: LedgerEntry;
  /** Not every rollback is worth an alert. */
  rollbacks: (Notable & { isAnnounced: boolean })[];
  ended: Notable[];
}

/** What one person did in a step. */
interface Deed {
  event: "rollback" | "hold-ended";
  by: string;
  reason?: string;
  changes: PassingChange[];
  text: string;
}

export function notableIn({ branch, ledger, policy, provenance }: WatchedBranch, entry: LedgerEntry): NotableStep {
  const notable: NotableStep = { branch, entry, rollbacks: [], ended: [] };
  for (const event of entry.events.filter((it) => it.previous && setsValue(it) && isJudged(policy, it.pin))) {
    const state = stateWith(ledger, policy, event, provenance);
    const [rollback, ending] = [state.rollbacks?.get(event), state.endedHolds?.get(event)];
    if (ending) notable.ended.push({ event, by: ending.by });
    if (rollback && isRollback(rollback, valueChangeOf(policy, event, provenance))) {
      const { kind, by, reason } = rollback;
      notable.rollbacks.push({ event, by, reason, isAnnounced: kind !== "person" && kind !== "waited" });
    }
  }
  return notable;
}

/** Any declared change but an upgrade counts as a rollback, since tags such as hashes have no order. */
function isRollback({ kind }: Rollback, change: ValueChange): boolean {
  return kind !== "declared" || (isPermitted(change) && directionOf(change) !== "up");
}

export function deedsIn({ branch, entry, rollbacks, ended }: NotableStep): Deed[] {
  const where = `on ${branch} in ${shortId(entry.step.commit)}`;
  const byPerson = (event: Deed["event"], all: Notable[], did: (list: string, reason?: string) => string): Deed[] =>
    [...groupBy(all, ({ by }) => by)].map(([by, own]) => {
      const changes = own.map(({ event: { pin, previous } }) => changeBetween(previous?.pin ?? pin, pin));
      const reason = own[0]?.reason;
      return { event, by, reason, changes, text: `${by} ${did(listOfChanges(changes), reason)}` };
    });
  return [
    ...byPerson("rollback", rollbacks, (list, reason) => `rolled back ${list} ${where}${reason ? `: ${reason}` : "."}`),
    ...byPerson("hold-ended", ended, (list) => `ended a hold by putting its value back ${where}: ${list}.`),
  ];
}
