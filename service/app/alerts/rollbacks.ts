import { shortId, utcText } from "../../core/format/values.ts";
import { distinctChanges, type PassingChange } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import type { LedgerEntry, PinEvent } from "../../core/ledger/ledger.ts";
import { isDeclared } from "../../core/pin-state/rollback.ts";
import { type PinStatus, pinStatusOf } from "../../core/pin-state/status.ts";
import { setsValue, valueChangeOf } from "../../core/pin-state/value-change.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import { isJudged } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { Alert, NewAlert } from "../../infra/store/alert-store.ts";
import { type HoldRow, heldPins, NO_END } from "../../infra/store/pin-store.ts";
import type { Judge } from "../gate/prepare-judge.ts";
import { activeHolds, type WatchedBranch } from "./pin-table.ts";
import type { ExpiringAlert } from "./stuck.ts";

const HOLD_NOTICE_MS = 60 * 60_000;
/**
 * How long an unjudged downgrade's alert lasts if it lowered the floor, as a person's does. A newer tag ends it sooner.
 */
const UNJUDGED_SHOWN_MS = 7 * 24 * 60 * 60_000;

/** Any declared change but an upgrade counts as a rollback, since tags such as hashes have no order. */
function isRollback(policy: Policy, event: PinEvent): boolean {
  if (event.declared === undefined || !setsValue(event) || !isJudged(policy, event.pin)) return false;
  const { from, to, order, settings } = valueChangeOf(policy, event);
  const isPermitted = isDeclared(event.declared, settings.rollbackBy, event.declarer);
  return isPermitted && from !== undefined && order.compare(from.tag, to.tag) !== "up";
}

function changeOf({ pin: { file, line, key, kind, image, tag }, previous }: PinEvent): PassingChange {
  return { file, line, pin: key, kind, image, from: previous?.pin.tag ?? "", to: tag };
}

/** The alerts for one step that has just landed. */
export function landedAlerts(
  { branch, policy }: Pick<WatchedBranch, "branch" | "policy">,
  judge: Judge,
  entry: LedgerEntry,
  now: number,
): NewAlert[] {
  const { step, events, position } = entry;
  const writer = writerLabel(step.writer);
  // If the gate did not see the commit land, its date cannot be trusted.
  const since = step.seen ? step.time : now;
  const alert = (event: NewAlert["event"], changes: PassingChange[], text: (list: string) => string): NewAlert[] => {
    if (changes.length === 0) return [];
    const details = { branch, writer, commit: step.commit, changes };
    return [{ key: `${event} ${branch} ${position}`, event, since, text: text(listOfChanges(changes)), details }];
  };
  const where = `on ${branch} in ${shortId(step.commit)}`;
  const declared = events.filter((event) => isRollback(policy, event));
  const reason = declared[0]?.declared;
  const wasJudged = step.seen && !step.unjudged;
  // Judge in enforce mode, where only an accidental downgrade is refused. A deliberate or doubtful one only warns.
  const findings = wasJudged ? [] : judge.enforcing().judgeEntry(entry);
  return [
    ...alert("rollback", declared.map(changeOf), (list) => `${writer} rolled back ${list} ${where}: ${reason}`),
    ...alert(
      "unjudged",
      distinctChanges(findings.filter(({ level, rule }) => rule === "downgrade" && level === "refuse")),
      (list) => `A downgrade by ${writer} landed ${where} without being judged: ${list}.`,
    ),
  ];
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
    const isStillLower = order.compare(change.from, latest.pin.tag) === "down" && latest.declared === undefined;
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
