/** How much of the width follows the clock. The rest is shared evenly, so that a race of seconds shows among years. */
const CLOCK_SHARE = 0.35;
const TICK_GAP = 20;

/** Where each of these ascending times goes, from 0 to 100. */
export function positionsOf(times: number[]): number[] {
  const first = times[0] ?? 0;
  const span = (times.at(-1) ?? 0) - first;
  return times.map((time, index) => {
    const byTurn = index / Math.max(1, times.length - 1);
    const byClock = span > 0 ? (time - first) / span : byTurn;
    return 100 * (CLOCK_SHARE * byClock + (1 - CLOCK_SHARE) * byTurn);
  });
}

/** The first, the last, and those between that leave room for a label. */
export function ticksOf<T extends { x: number }>(points: T[]): T[] {
  let previous = Number.NEGATIVE_INFINITY;
  return points.filter(({ x }, index) => {
    if (index < points.length - 1 && (x - previous < TICK_GAP || x > 100 - TICK_GAP)) return false;
    previous = x;
    return true;
  });
}

const ROW_HEIGHT = 36;
const TALLEST = 380;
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
  const step = Math.min(ROW_HEIGHT, TALLEST / Math.max(1, last));
  const every = Math.ceil(LABEL_HEIGHT / step);
  const ys = new Map(tags.map((tag, index) => [tag, Math.round(MARGIN + (last - index) * step)]));
  return {
    height: Math.round(2 * MARGIN + last * step),
    yOf: (tag) => ys.get(tag) ?? MARGIN,
    labelled: tags.filter((_, index) => index === 0 || (index >= every && (last - index) % every === 0)),
  };
}
