import { Cron } from "croner";
import { messageOf } from "../errors.ts";
import type { Freeze } from "./types.ts";

type Recurring = Extract<Freeze, { cron: string }>;

/** A stretch of time. It includes `from`, and not `until`. */
export interface Period {
  from: number;
  until: number;
}

/** Bounds the search for an end. A freeze that starts again this often before it is over has none in sight. */
const MAX_OVERLAPS = 400;
const DAY = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(Z|[+-]\d\d:\d\d)?)?$/;

interface Answer {
  period: Period | undefined;
  /** The times that it is the answer for. */
  validFor: Period;
}

/** The last answer for each freeze. Calendar arithmetic is too slow for each pin. */
const answers = new WeakMap<Freeze, Answer>();

function scheduleOf(cron: string, timezone: string): Cron {
  return new Cron(cron, { timezone, mode: "5-part" });
}

export function cronProblem(cron: string): string | undefined {
  if (!/^(?:@\w+|\S+(?:\s+\S+){4})$/.test(cron)) {
    return 'must have five fields, for minute, hour, day, month and weekday, as in "0 16 * * FRI"';
  }
  try {
    return scheduleOf(cron, "UTC").nextRun(new Date(0)) ? undefined : "names a day that never comes";
  } catch (error) {
    return `cannot be read: ${messageOf(error).replace(/^CronPattern: /, "")}`;
  }
}

export function isTimeZone(timeZone: string): boolean {
  try {
    // Newer Node releases also take an offset, and a policy must mean the same on all.
    return /^[a-z]/i.test(new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone);
  } catch {
    return false;
  }
}

/** Reads a day, or a day and a time. With no offset, it is on the clocks of `timezone`. */
export function parseMoment(text: string, timezone: string): number | undefined {
  const [, day = "", clock = "00:00", seconds = ":00", offset] = DAY.exec(text) ?? [];
  const local = `${day}T${clock}${seconds}`;
  const asUtc = Date.parse(`${local}Z`);
  // `Date` takes 30 February as a day in March.
  if (Number.isNaN(asUtc) || !new Date(asUtc).toISOString().startsWith(local)) return undefined;
  const time = offset ? Date.parse(local + offset) : new Cron(local, { timezone }).getOnce()?.getTime();
  return Number.isFinite(time) ? time : undefined;
}

/** The period that `now` is in, or else the next one. Periods that overlap or touch count as one. */
export function periodAt(freeze: Freeze, now: number): Period | undefined {
  if (!("cron" in freeze)) return now < freeze.until ? freeze : undefined;
  const known = answers.get(freeze);
  const answer = known && known.validFor.from <= now && now < known.validFor.until ? known : answerAt(freeze, now);
  answers.set(freeze, answer);
  return answer.period;
}

function answerAt({ cron, timezone, for: length }: Recurring, now: number): Answer {
  const schedule = scheduleOf(cron, timezone);
  const from = schedule.nextRun(new Date(now - length))?.getTime();
  if (from === undefined) return { period: undefined, validFor: { from: now, until: Number.POSITIVE_INFINITY } };
  let until = from + length;
  for (let overlaps = 0; overlaps < MAX_OVERLAPS; overlaps++) {
    const last = schedule.previousRuns(1, new Date(until + 1000))[0]?.getTime() ?? from;
    if (last + length <= until) return { period: { from, until }, validFor: { from: now, until } };
    until = last + length;
  }
  return { period: { from, until: Number.POSITIVE_INFINITY }, validFor: { from: now, until } };
}

/** When none of these freezes is on any more, from `now`. One may start before another ends. */
export function thawOf(freezes: Freeze[], now: number): number {
  let time = now;
  for (let overlaps = 0; overlaps < MAX_OVERLAPS && Number.isFinite(time); overlaps++) {
    const ends = freezes.flatMap((freeze) => periodOn(freeze, time)?.until ?? []);
    if (ends.length === 0) return time;
    time = Math.max(...ends);
  }
  return Number.POSITIVE_INFINITY;
}

/** The period that `now` is in. */
export function periodOn(freeze: Freeze, now: number): Period | undefined {
  const period = periodAt(freeze, now);
  return period && period.from <= now ? period : undefined;
}
