import type { Entry } from "../history/ledger.ts";
import { formatDuration } from "../policy/duration.ts";
import { writerLabel } from "../policy/writers.ts";
import { shortId } from "../rules/case.ts";
import type { Finding, PassingChange } from "../rules/finding.ts";
import { judgeEntry } from "../rules/judge.ts";
import { type Standing, standingOf } from "../rules/standing.ts";
import type { Alert, Condition } from "../store/alert-store.ts";
import { activeHolds, type Branch, type HoldRow, NO_END } from "./pin-table.ts";
import type { Lapsing } from "./stuck.ts";
import { distinctChanges, listOfChanges, moment } from "./wording.ts";

const HOLD_NOTICE_MS = 60 * 60_000;
/** A person's downgrade lowers the floor, so nothing but a newer tag or time would end its alert. */
const UNJUDGED_SHOWN_MS = 7 * 24 * 60 * 60_000;

/** What one step that has just landed gives cause for. */
export function landedAlerts({ branch, policy }: Branch, entry: Entry): Condition[] {
  const { step, events, position } = entry;
  const isJudged = step.seen && !step.unjudged;
  const reason = events.find(({ declared }) => declared !== undefined)?.declared;
  if (isJudged && reason === undefined) return [];
  const findings = judgeEntry(entry, { policy, landed: entry.previous });
  const writer = writerLabel(step.writer);
  const alert = (event: Condition["event"], matching: Finding[], text: (list: string) => string): Condition[] => {
    const changes = distinctChanges(matching);
    if (changes.length === 0) return [];
    const details = { branch, writer, commit: step.commit, changes };
    return [
      { key: `${event} ${branch} ${position}`, event, since: step.time, text: text(listOfChanges(changes)), details },
    ];
  };
  const where = `on ${branch} in ${shortId(step.commit)}`;
  // Between values with no order, only the holds that it sets show a rollback.
  const declared = findings.filter(
    ({ level, rule, remedy }) => level === "allow" && (rule === "downgrade" || remedy !== undefined),
  );
  const slipped = isJudged ? [] : findings.filter(({ level, rule }) => rule === "downgrade" && level !== "allow");
  return [
    ...alert("rollback", declared, (list) => `${writer} rolled back ${list} ${where}: ${reason}`),
    ...alert(
      "unjudged",
      slipped.filter(({ level }) => level === "refuse" || policy.mode === "warn"),
      (list) => `A downgrade by ${writer} landed ${where} without being judged: ${list}.`,
    ),
  ];
}

function standingFor({ ledger, policy }: Branch, { file, pin }: PassingChange, now: number): Standing | undefined {
  const event = ledger.latest({ file, key: pin });
  return event && !event.deleted ? standingOf(ledger, policy, event, now) : undefined;
}

/** Until when a rollback or an unjudged downgrade still stands. At or before `now`, it is over. */
export function standsUntil(
  at: Branch,
  { event, since, details }: Pick<Alert, "event" | "since" | "details">,
  now: number,
): number {
  const ends = (details.changes ?? []).map((change) => {
    const standing = standingFor(at, change, now);
    if (!standing) return 0;
    const { order, isBelowFloor, event: latest } = standing;
    if (event === "rollback") {
      const own = activeHolds(standing).filter(({ commit }) => commit === details.commit);
      return own.reduce((end, { until }) => Math.max(end, until), 0);
    }
    if (isBelowFloor) return NO_END;
    const isStillLower = order.compare(change.from, latest.pin.tag) === "down" && latest.declared === undefined;
    return isStillLower ? since + UNJUDGED_SHOWN_MS : 0;
  });
  return ends.reduce((a, b) => Math.max(a, b), 0);
}

/** Holds in their last hour (or last quarter, if short), one alert a rollback; and when the others get there. */
export async function endingHolds(at: Branch, now: number): Promise<{ ending: Lapsing[]; due: number[] }> {
  const { database, repository, branch } = at;
  const pins = await database
    .selectFrom("pins")
    .selectAll()
    .where("held_until", ">", now)
    .where((where) => where.and({ repository, branch }))
    .execute();
  const byRollback = new Map<string, { hold: HoldRow; changes: PassingChange[] }>();
  const due: number[] = [];
  for (const { file, line, key, image, tag, holds } of pins) {
    for (const hold of JSON.parse(holds) as HoldRow[]) {
      if (hold.until === NO_END || hold.until <= now) continue;
      const noticeAt = Math.floor(hold.until - Math.min(HOLD_NOTICE_MS, (hold.until - hold.since) / 4));
      if (noticeAt > now) {
        due.push(noticeAt);
        continue;
      }
      const alertKey = `hold-ending ${branch} ${hold.commit} ${hold.until}`;
      const group = byRollback.get(alertKey) ?? { hold, changes: [] };
      group.changes.push({ file, line, pin: key, image, from: tag, to: hold.value });
      byRollback.set(alertKey, group);
    }
  }
  const ending = [...byRollback].map(([key, { hold, changes }]): Lapsing => {
    const { commit, until, by, since } = hold;
    const end = moment(until);
    const text = `The hold that ${by} set on ${branch} in ${shortId(commit)} ends at ${end}, after ${formatDuration(until - since)}. Automation may then put back ${listOfChanges(changes)}.`;
    return {
      key,
      event: "hold-ending",
      since: now,
      lapses: until,
      text,
      details: { branch, writer: by, commit, changes, until },
    };
  });
  return { ending, due };
}
