/**
 * The share of the width that is proportional to time. The rest is spread evenly over the events, so that a race of
 * seconds is visible among years.
 */
const CLOCK_SHARE = 0.35;
const TICK_GAP = 20;

/** Returns the x position, from 0 to 100, of each of these ascending times. */
export function positionsOf(times: number[]): number[] {
  const first = times[0] ?? 0;
  const span = (times.at(-1) ?? 0) - first;
  return times.map((time, index) => {
    const byIndex = index / Math.max(1, times.length - 1);
    const byClock = span > 0 ? (time - first) / span : byIndex;
    return 100 * (CLOCK_SHARE * byClock + (1 - CLOCK_SHARE) * byIndex);
  });
}

/** Picks the points to label: the first, the last, and those between that have room. */
export function ticksOf<T extends { x: number }>(points: T[]): T[] {
  let previous = Number.NEGATIVE_INFINITY;
  return points.filter(({ x }, index) => {
    if (index < points.length - 1 && (x - previous < TICK_GAP || x > 100 - TICK_GAP)) return false;
    previous = x;
    return true;
  });
}

const ROW_HEIGHT = 36;
const MAX_HEIGHT = 380;
const LABEL_HEIGHT = 26;
const MARGIN = 18;

export interface Rows {
  height: number;
  yOf(tag: string): number;
  /** As many tags as have room for a label. */
  labelled: string[];
}

/** A row for each tag, the lowest at the bottom. In pixels. */
export function rowsOf(tags: string[]): Rows {
  const last = tags.length - 1;
  const step = Math.min(ROW_HEIGHT, MAX_HEIGHT / Math.max(1, last));
  const every = Math.ceil(LABEL_HEIGHT / step);
  const ys = new Map(tags.map((tag, index) => [tag, Math.round(MARGIN + (last - index) * step)]));
  return {
    height: Math.round(2 * MARGIN + last * step),
    yOf: (tag) => ys.get(tag) ?? MARGIN,
    labelled: tags.filter((_, index) => index === 0 || (index >= every && (last - index) % every === 0)),
  };
}
