import { compareTags } from "../tags/auto.ts";

const MAX_COMPARED = 32;

interface Tagged {
  tag: string;
}

const goesDown = (from: Tagged, to: Tagged): boolean => compareTags(from.tag, to.tag) === "down";

/**
 * Pairs pins that nothing tells apart, such as two versions of one image in a list. They pair in order, unless that
 * makes a downgrade and another pairing makes none.
 */
export function pairAlike<T extends Tagged>(before: T[], after: T[]): [T, T][] {
  const inOrder = before.slice(0, after.length).map((pin, index): [T, T] => [pin, after[index] as T]);
  const count = before.length + after.length;
  if (count <= 2 || count > MAX_COMPARED || !inOrder.some(([from, to]) => goesDown(from, to))) return inOrder;
  const descending = (a: T, b: T): number => Number(goesDown(b, a)) - Number(goesDown(a, b));
  const left = before.toSorted(descending);
  const pairs = after.toSorted(descending).flatMap((to): [T, T][] => {
    const index = left.findIndex((from) => compareTags(from.tag, to.tag) === "up");
    return index < 0 ? [] : [[left.splice(index, 1)[0] as T, to]];
  });
  return pairs.length === inOrder.length ? pairs : inOrder;
}
