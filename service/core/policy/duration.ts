import type { Duration } from "./types.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
/** Ensures that now plus any duration is still a printable date. */
const MAX_DURATION = 100 * 365 * DAY;

const UNITS: [RegExp, Duration][] = [
  [/^ms$/i, 1],
  [/^(s|secs?|seconds?)$/i, SECOND],
  // A capital M could mean months.
  [/^m$/, MINUTE],
  [/^(mins?|minutes?)$/i, MINUTE],
  [/^(h|hrs?|hours?)$/i, HOUR],
  [/^(d|days?)$/i, DAY],
  [/^(w|weeks?)$/i, 7 * DAY],
];

/** Reads `90s`, `1h30m`, `2 days`, a number of seconds, `off` or `forever` as milliseconds. */
export function parseDuration(text: string): Duration | undefined {
  const trimmed = text.trim();
  if (/^(off|false|no)$/i.test(trimmed)) return 0;
  if (/^forever$/i.test(trimmed)) return Number.POSITIVE_INFINITY;
  const terms = /^\d+(\.\d+)?$/.test(trimmed) ? `${trimmed}s` : trimmed;
  let total = 0;
  let read = 0;
  for (const [term, count, name = ""] of terms.matchAll(/(\d+(?:\.\d+)?)\s*([a-z]+)\s*/giy)) {
    const unit = UNITS.find(([spelling]) => spelling.test(name));
    if (!unit) return undefined;
    total += Number(count) * unit[1];
    read += term.length;
  }
  return read > 0 && read === terms.length && total <= MAX_DURATION ? Math.round(total) : undefined;
}

/** The largest unit and the one after it: `7s`, `5m 3s`, `2d 4h`. */
export function formatDuration(duration: Duration): string {
  if (duration === Number.POSITIVE_INFINITY) return "forever";
  const whole = Math.max(0, Math.round(duration / SECOND)) * SECOND;
  const parts = [
    { count: Math.floor(whole / DAY), unit: "d" },
    { count: Math.floor((whole % DAY) / HOUR), unit: "h" },
    { count: Math.floor((whole % HOUR) / MINUTE), unit: "m" },
    { count: (whole % MINUTE) / SECOND, unit: "s" },
  ];
  const first = parts.findIndex(({ count }) => count > 0);
  if (first < 0) return "0s";
  return parts
    .slice(first, first + 2)
    .filter(({ count }) => count > 0)
    .map(({ count, unit }) => `${count}${unit}`)
    .join(" ");
}
