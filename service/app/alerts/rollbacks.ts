import { shortId, utcText } from "../../core/format/values.ts";
import { groupBy } from "../../core/group-by.ts";
import { changeBetween, distinctChanges, type PassingChange } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import type { LedgerEntry, PinEvent } from "../../core/ledger/ledger.ts";
import { isPermitted } from "../../core/pin-state/declaration.ts";
import { stateAfter } from "../../core/pin-state/pin-state.ts";
import type { Rollback } from "../../core/pin-state/rollback.ts";
import { type PinStatus, pinStatusOf, stateWith } from "../../core/pin-state/status.ts";
import { setsValue, type ValueChange, valueChangeOf } from "../../core/pin-state/value-change.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import { isJudged } from "../../core/policy/settings.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { Alert, NewAlert } from "../../infra/store/alert-store.ts";
import { idOf } from "../../infra/store/ids.ts";
import { type HoldRow, heldPins, NO_END } from "../../infra/store/pin-store.ts";
import type { Judge } from "../gate/prepare-judge.ts";
import { activeHolds, type WatchedBranch } from "./pin-table.ts";
import type { ExpiringAlert } from "./stuck.ts";

const HOLD_NOTICE_MS = 60 * 60_000;
/**
 * How long an unjudged downgrade's alert lasts if it lowered the floor, as a person's does. A newer tag ends it sooner.
 */
const UNJUDGED_SHOWN_MS = 7 * 24 * 60 * 60_000;

/** A change that people should hear of, and whose doing it was. */
interface Notable {
  event: PinEvent;
  by: string;
  reason?: string;
}

/** A step's rollbacks and the holds that it ended. */
function notableIn(
  { ledger, policy }: WatchedBranch,
  { events }: LedgerEntry,
): Record<"rollbacks" | "ended", Notable[]> {
  const [rollbacks, ended]: [Notable[], Notable[]] = [[], []];
  for (const event of events.filter((it) => it.previous && setsValue(it) && isJudged(policy, it.pin))) {
    const state = stateWith(ledger, policy, event);
    const [rollback, ending] = [state.rollbacks?.get(event), state.endedHolds?.get(event)];
    if (ending) ended.push({ event, by: ending.by });
    if (rollback && isAnnounced(rollback, valueChangeOf(policy, event))) rollbacks.push({ event, ...rollback });
  }
  return { rollbacks, ended };
}

/** Any declared change but an upgrade counts as a rollback, since tags such as hashes have no order. */
function isAnnounced({ kind }: Rollback, change: ValueChange): boolean {
  const { from, to, order } = change;
  if (kind !== "declared") return kind === "image-policy";
  return isPermitted(change) && from !== undefined && order.compare(from.tag, to.tag) !== "up";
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
  const where = `on ${branch} in ${shortId(step.commit)}`;
  const byPerson = (
    event: NewAlert["event"],
    all: Notable[],
    text: (list: string, first?: Notable) => string,
  ): NewAlert[] =>
    [...groupBy(all, ({ by }) => by)].map(([by, own]) => {
      const changes = own.map(({ event: { pin, previous } }) => changeBetween(previous?.pin ?? pin, pin));
      return alert(event, by, changes, `${by} ${text(listOfChanges(changes), own[0])}`);
    });
  const { rollbacks, ended } = notableIn(watched, entry);
  const alerts = [
    ...byPerson("rollback", rollbacks, (list, first) => `rolled back ${list} ${where}: ${first?.reason}`),
    ...byPerson("hold-ended", ended, (list) => `ended a hold by putting its value back ${where}: ${list}.`),
  ];
  if (step.seen && !step.unjudged) return alerts;
  // Judge in enforce mode, where only an accidental downgrade is refused. A deliberate or doubtful one only warns.
  const findings = judge.enforcing().judgeEntry(entry);
  const lowered = distinctChanges(findings.filter(({ level, rule }) => rule === "downgrade" && level === "refuse"));
  if (lowered.length === 0) return alerts;
  const writer = writerLabel(step.writer);
  const text = `A downgrade by ${writer} landed ${where} without being judged: ${listOfChanges(lowered)}.`;
  return [...alerts, alert("unjudged", writer, lowered, text)];
}

/** The people who put back what the rollback in `commit` held on these pins, if any did. */
export function whoEndedHolds(
  { ledger, policy }: WatchedBranch,
  { commit, changes = [] }: Alert["details"],
): string | undefined {
  const people = changes.flatMap(({ file, pin }) => {
    const latest = ledger.latest({ file, key: pin });
    const ended = (latest && stateAfter(policy, latest).endedHolds?.values()) ?? [];
    return [...ended]
      .filter(({ holds }) => holds.some(({ event }) => event.step.commit === commit))
      .map(({ by }) => by);
  });
  return [...new Set(people)].join(" and ") || undefined;
}

function statusFor(
  { ledger, policy }: WatchedBranch,
  { file, pin }: PassingChange,
  now: number,
): PinStatus | undefined {
  const event = ledger.latest({ file, key: pin });
  return event && !event.deleted ? pinStatusOf(ledger, policy, event, now) : undefined;
}

/** When a rollback or unjudged alert clears by itself. A result at or before `now` means that it is over. */
export function alertExpiry(
  watched: WatchedBranch,
  { event, since, details }: Pick<Alert, "event" | "since" | "details">,
  now: number,
): number {
  const ends = (details.changes ?? []).map((change) => {
    const status = statusFor(watched, change, now);
    if (!status) return 0;
    const { order, isBelowFloor, event: latest } = status;
    if (event === "rollback") {
      const own = activeHolds(status).filter(({ commit }) => commit === details.commit);
      return own.reduce((end, { until }) => Math.max(end, until), 0);
    }
    if (isBelowFloor) return NO_END;
    const isDeclared = stateAfter(watched.policy, latest).rollbacks?.get(latest)?.kind === "declared";
    const isStillLower = order.compare(change.from, latest.pin.tag) === "down" && !isDeclared;
    return isStillLower ? since + UNJUDGED_SHOWN_MS : 0;
  });
  return ends.reduce((a, b) => Math.max(a, b), 0);
}

/**
 * Returns one alert for each rollback whose holds are in their last hour (or last quarter, if shorter), and the times
 * at which other holds reach that point. Holds that reached it before watching `began` raise no alert.
 */
export async function endingHolds(
  watched: WatchedBranch,
  began: number,
  now: number,
): Promise<{ ending: ExpiringAlert[]; due: number[] }> {
  const { database, branch } = watched;
  const pins = await heldPins(database, watched, now);
  const byRollback = new Map<string, { hold: HoldRow; changes: PassingChange[] }>();
  const due: number[] = [];
  for (const { file, line, key, kind, image, tag, holds } of pins) {
    for (const hold of JSON.parse(holds) as HoldRow[]) {
      if (hold.until === NO_END || hold.until <= now) continue;
      const noticeAt = Math.floor(hold.until - Math.min(HOLD_NOTICE_MS, (hold.until - hold.since) / 4));
      if (noticeAt < began) continue;
      if (noticeAt > now) {
        due.push(noticeAt);
        continue;
      }
      const alertKey = `hold-ending ${branch} ${hold.commit} ${hold.until}`;
      const group = byRollback.get(alertKey) ?? { hold, changes: [] };
      group.changes.push({ file, line, pin: key, kind, image, from: tag, to: hold.value });
      byRollback.set(alertKey, group);
    }
  }
  const ending = [...byRollback].map(([key, { hold, changes }]): ExpiringAlert => {
    const { commit, until, by, since } = hold;
    const end = utcText(until);
    const text = `The hold that ${by} set on ${branch} in ${shortId(commit)} ends at ${end}, after ${formatDuration(until - since)}. Automation may then put back ${listOfChanges(changes)}.`;
    return {
      key,
      event: "hold-ending",
      since: now,
      expires: until,
      text,
      details: { branch, writer: by, commit, changes, until },
    };
  });
  return { ending, due };
}
