import { shortId } from "../../core/format/values.ts";
import { groupBy } from "../../core/group-by.ts";
import { changeBetween, distinctChanges, type PassingChange } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import type { LedgerEntry, PinEvent } from "../../core/ledger/ledger.ts";
import { isPermitted } from "../../core/pin-state/declaration.ts";
import type { Rollback } from "../../core/pin-state/rollback.ts";
import { stateWith } from "../../core/pin-state/status.ts";
import { directionOf, setsValue, type ValueChange, valueChangeOf } from "../../core/pin-state/value-change.ts";
import { isJudged } from "../../core/policy/settings.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { NewAlert } from "../../infra/store/alert-store.ts";
import { idOf } from "../../infra/store/ids.ts";
import type { Judge } from "../gate/prepare-judge.ts";
import type { WatchedBranch } from "./pin-table.ts";

/** A change that people should hear of, and whose doing it was. */
interface Notable {
  event: PinEvent;
  by: string;
  reason?: string;
}

/** What one person did in a step. */
interface Deed {
  event: "rollback" | "hold-ended";
  by: string;
  reason?: string;
  changes: PassingChange[];
  text: string;
}

/** A step's rollbacks and the holds that it ended. Not every rollback is worth an alert. */
export function deedsIn(watched: WatchedBranch, { step, events }: LedgerEntry, which: "all" | "announced"): Deed[] {
  const { ledger, policy, provenance, branch } = watched;
  const [rollbacks, ended]: [Notable[], Notable[]] = [[], []];
  for (const event of events.filter((it) => it.previous && setsValue(it) && isJudged(policy, it.pin))) {
    const state = stateWith(ledger, policy, event, provenance);
    const [rollback, ending] = [state.rollbacks?.get(event), state.endedHolds?.get(event)];
    if (ending) ended.push({ event, by: ending.by });
    if (!rollback) continue;
    const isQuiet = rollback.kind === "person" || rollback.kind === "waited";
    if (isQuiet ? which === "all" : isRollback(rollback, valueChangeOf(policy, event, provenance))) {
      rollbacks.push({ ...rollback, event });
    }
  }
  const where = `on ${branch} in ${shortId(step.commit)}`;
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

/** Any declared change but an upgrade counts as a rollback, since tags such as hashes have no order. */
function isRollback({ kind }: Rollback, change: ValueChange): boolean {
  return kind !== "declared" || (isPermitted(change) && directionOf(change) !== "up");
}

/** The alerts for one step that has just landed. */
export function landedAlerts(watched: WatchedBranch, judge: Judge, entry: LedgerEntry, now: number): NewAlert[] {
  const { branch } = watched;
  const { step, position } = entry;
  // If the gate did not see the commit land, its date cannot be trusted.
  const since = step.seen ? step.time : now;
  const alert = (event: NewAlert["event"], writer: string, changes: PassingChange[], text: string): NewAlert => {
    const details = { branch, writer, commit: step.commit, changes };
    return { key: `${event} ${branch} ${position} ${idOf(writer)}`, event, since, text, details };
  };
  const alerts = deedsIn(watched, entry, "announced").map(({ event, by, changes, text }) =>
    alert(event, by, changes, text),
  );
  if (step.seen && !step.unjudged) return alerts;
  // Judge in enforce mode, where only an accidental downgrade is refused. A deliberate or doubtful one only warns.
  const findings = judge.enforcing().judgeEntry(entry);
  const lowered = distinctChanges(findings.filter(({ level, rule }) => rule === "downgrade" && level === "refuse"));
  if (lowered.length === 0) return alerts;
  const writer = writerLabel(step.writer);
  const text = `A downgrade by ${writer} landed on ${branch} in ${shortId(step.commit)} without being judged: ${listOfChanges(lowered)}.`;
  return [...alerts, alert("unjudged", writer, lowered, text)];
}
