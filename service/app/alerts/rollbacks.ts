import { shortId, utcText } from "../../core/format/values.ts";
import type { PassingChange } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import { stateAfter } from "../../core/pin-state/pin-state.ts";
import { type PinStatus, pinStatusOf } from "../../core/pin-state/status.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import type { Alert } from "../../infra/store/alert-store.ts";
import { type HoldRow, heldPins, NO_END } from "../../infra/store/pin-store.ts";
import { activeHolds, type WatchedBranch } from "./pin-table.ts";
import type { ExpiringAlert } from "./stuck.ts";

const HOLD_NOTICE_MS = 60 * 60_000;
/** How long an alert lasts on a change that lowered the floor and holds nothing. A newer tag ends it sooner. */
const LOWERED_SHOWN_MS = 7 * 24 * 60 * 60_000;

/** The people who put back what the rollback in `commit` held on these pins, if any did. */
export function whoEndedHolds(
  { ledger, policy, provenance }: WatchedBranch,
  { commit, changes = [] }: Alert["details"],
): string | undefined {
  const people = changes.flatMap(({ file, pin }) => {
    const latest = ledger.follow({ file, key: pin });
    const ended = (latest && stateAfter(policy, latest, provenance).endedHolds?.values()) ?? [];
    return [...ended]
      .filter(({ holds }) => holds.some(({ event }) => event.step.commit === commit))
      .map(({ by }) => by);
  });
  return [...new Set(people)].join(" and ") || undefined;
}

function statusFor(
  { ledger, policy, provenance, actions }: WatchedBranch,
  { file, pin }: PassingChange,
  now: number,
): PinStatus | undefined {
  const event = ledger.follow({ file, key: pin });
  return event && !event.deleted ? pinStatusOf(ledger, policy, event, now, provenance, actions) : undefined;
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
    const { compare, isBelowFloor, event: latest } = status;
    const kind = stateAfter(watched.policy, latest, watched.provenance).rollbacks?.get(latest)?.kind;
    if (event === "rollback") {
      // A withdrawal sets no hold, and is shown until the pin has moved on.
      if (kind === "withdrawn" && latest.step.commit === details.commit) return since + LOWERED_SHOWN_MS;
      const own = activeHolds(status).filter(({ commit }) => commit === details.commit);
      return own.reduce((end, { until }) => Math.max(end, until), 0);
    }
    if (isBelowFloor) return NO_END;
    const isLower = compare({ tag: change.from, digest: change.fromDigest ?? "" }, latest.pin) === "down";
    return isLower && kind !== "declared" ? since + LOWERED_SHOWN_MS : 0;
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
