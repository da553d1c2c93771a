import type { Ledger } from "../../core/ledger/ledger.ts";
import { changesValue } from "../../core/pin-state/value-change.ts";
import type { Policy, Writer } from "../../core/policy/types.ts";
import { isAutomation } from "../../core/policy/writers.ts";

export interface PushPattern {
  writer: Writer;
  /** When its last change landed. */
  last: number;
  /** The median time between its changes, and how long a silence makes it quiet. Absent for an irregular writer. */
  regularity?: { usualGap: number; silence: number };
}

const DAY_MS = 24 * 60 * 60_000;
/** Four weeks include weekends and most holidays, for a writer that works office hours. */
const PATTERN_SPAN_MS = 28 * DAY_MS;
const LOOK_BACK_MS = 90 * DAY_MS;
const MAX_STEPS = 20_000;
/** A regular writer was active in at least this many slots. A slot is a sixth of `quietAfter`, an hour by default. */
const REGULAR_SLOTS = 8;
const NIGHT_MS = DAY_MS / 3;
const LONG_WEEKEND_MS = 3 * DAY_MS;

/** How often each automation writer has lately changed pins. A few bursts, or one working day, are no pattern. */
export function pushPatternsIn(ledger: Ledger, policy: Policy, quietAfter: number, now: number): PushPattern[] {
  const byWriter = new Map<string, { writer: Writer; times: number[] }>();
  const byAuthor = new Map<string, { times: number[] }[]>();
  let entry = ledger.last;
  for (let count = 0; entry && count < MAX_STEPS && entry.clock > now - LOOK_BACK_MS; entry = entry.previous, count++) {
    const { writer, time } = entry.step;
    if (!entry.events.some(changesValue)) continue;
    const author = `${writer.name}\0${writer.email}`;
    const key = `${author}\0${writer.pusher ?? ""}\0${writer.key ?? ""}`;
    // History from before the gate has no pusher. If the author has had one pusher since, it counts as that pusher's.
    const successors = writer.pusher === undefined && !byWriter.has(key) ? (byAuthor.get(author) ?? []) : [];
    if (successors.length > 1) continue;
    let own = successors[0] ?? byWriter.get(key);
    if (!own) {
      const added = { writer, times: [] };
      byWriter.set(key, added);
      byAuthor.set(author, [...(byAuthor.get(author) ?? []), added]);
      own = added;
    }
    own.times.push(time);
  }
  return [...byWriter.values()]
    .filter(({ writer }) => isAutomation(policy, writer))
    .map(({ writer, times }) => patternOf(writer, times, quietAfter));
}

function patternOf(writer: Writer, allTimes: number[], quietAfter: number): PushPattern {
  const sorted = [...new Set(allTimes)].sort((a, b) => a - b);
  const last = sorted.at(-1) ?? 0;
  const times = sorted.filter((time) => time >= last - PATTERN_SPAN_MS);
  const gaps = times
    .slice(1)
    .map((time, index) => time - (times[index] ?? time))
    .sort((a, b) => a - b);
  const span = last - (times[0] ?? last);
  const slots = new Set(times.map((time) => Math.floor((last - time) / (quietAfter / 6))));
  if (slots.size < REGULAR_SLOTS || span < 2 * quietAfter) return { writer, last };
  const usualGap = gaps[Math.floor(gaps.length / 2)] ?? 0;
  const longest = gaps.at(-1) ?? 0;
  // A writer that pauses at night may pause at weekends too, which less than a week of history cannot show.
  const mayRest = span < 7 * DAY_MS && longest >= Math.max(NIGHT_MS, 3 * usualGap);
  const silence = Math.max(2 * longest, 4 * usualGap, quietAfter, mayRest ? longest + LONG_WEEKEND_MS : 0);
  return { writer, last, regularity: { usualGap, silence } };
}
